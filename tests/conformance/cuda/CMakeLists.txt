spate_test(LIBRARIES spate::tests_harness spate::compiler_frontends_cuda DEPENDS spate-cuda)
