spate_test(LIBRARIES spate::tools_driver spate::compiler_frontends_cuda DEPENDS spate spate-cuda)
