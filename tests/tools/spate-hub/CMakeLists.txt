spate_test(LIBRARIES spate::tests_harness DEPENDS spate spate-hub)
