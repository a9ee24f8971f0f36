spate_test(LIBRARIES spate::tests_emitter_cases spate::tests_cuda_shim spate::runtime_backends)
