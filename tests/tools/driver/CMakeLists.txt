spate_test(LIBRARIES spate::compiler_targets spate::tools_driver spate_tests_reseal)
