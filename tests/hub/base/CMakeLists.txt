spate_test(LIBRARIES spate::hub_base)
