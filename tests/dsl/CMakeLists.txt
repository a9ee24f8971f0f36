spate_test(LIBRARIES spate::dsl_lower)
