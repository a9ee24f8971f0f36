spate_library(PUBLIC spate::hub_base)
