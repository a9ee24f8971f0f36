spate_test(LIBRARIES spate::runtime_tuning spate::tests_harness)
