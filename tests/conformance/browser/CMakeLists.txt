spate_test(LIBRARIES spate::tests_emitter_cases DEPENDS spate)
