spate_test(LIBRARIES spate::dsl_format spate::dsl_lower spate::dsl_syntax)
