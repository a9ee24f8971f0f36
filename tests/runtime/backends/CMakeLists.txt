spate_test(LIBRARIES spate::runtime_backends)
