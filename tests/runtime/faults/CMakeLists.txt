spate_test(LIBRARIES spate::runtime_core DEPENDS spate_mock_driver)
