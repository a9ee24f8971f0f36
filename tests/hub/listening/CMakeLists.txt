spate_test(LIBRARIES spate::hub_models spate::tests_harness)
