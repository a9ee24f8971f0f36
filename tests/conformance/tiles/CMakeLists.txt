spate_test(LIBRARIES spate::tests_harness)
