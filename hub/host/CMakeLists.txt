spate_library(PUBLIC spate::hub_engine spate::hub_memory spate::hub_ocr spate::hub_speech PRIVATE spate::hub_store)
