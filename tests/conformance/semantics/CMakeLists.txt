spate_test(LIBRARIES spate::tests_harness spate::compiler_ir)
