spate_test(LIBRARIES spate::compiler_frontends)
