spate_test(LIBRARIES spate::hub_models spate::hub_onnx spate::tests_harness)
