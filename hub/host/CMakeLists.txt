spate_library(PUBLIC spate::hub_engine spate::hub_memory PRIVATE spate::hub_store)
