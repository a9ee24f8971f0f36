spate_test(LIBRARIES spate::tests_harness spate::tests_cuda_shim spate::runtime_backends)
