spate_test(LIBRARIES spate::hub_graph spate::tests_harness)
