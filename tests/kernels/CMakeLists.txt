spate_test(LIBRARIES spate::kernels spate::tests_harness)
