spate_test(LIBRARIES spate::hub_text spate::hub_formats)
