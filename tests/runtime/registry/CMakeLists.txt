spate_test(LIBRARIES spate::runtime_registry spate::tests_harness)
