spate_test(LIBRARIES spate::hub_graph spate::compiler_targets spate::tests_cuda_shim spate::tests_harness)
