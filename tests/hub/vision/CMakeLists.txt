spate_test(LIBRARIES spate::hub_engine spate::tests_harness)
