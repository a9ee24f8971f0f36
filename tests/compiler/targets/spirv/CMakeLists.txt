spate_test(LIBRARIES spate::compiler_targets spate::dsl_lower)
