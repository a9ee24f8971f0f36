spate_test(LIBRARIES spate::tests_harness spate::tests_cuda_shim spate::runtime_backends spate::compiler_frontends_cuda
           DEPENDS spate-cuda)
