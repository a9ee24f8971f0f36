spate_test(LIBRARIES spate::runtime_vulkan spate::runtime_registry spate::runtime_backends spate::driver_headers spate::tests_harness)
