spate_test(LIBRARIES spate::hub_english spate::hub_text)
