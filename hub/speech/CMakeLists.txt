spate_library(PUBLIC spate::hub_english spate::hub_media spate::hub_models PRIVATE spate::hub_text)
