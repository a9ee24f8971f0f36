spate_test(LIBRARIES spate::runtime_core spate::tests_harness)
