spate_test(LIBRARIES spate::compiler_targets spate::tests_harness)
