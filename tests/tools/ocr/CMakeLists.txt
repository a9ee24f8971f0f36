spate_test(LIBRARIES spate::compiler_base DEPENDS spate-hub spate_mock_driver)
