spate_library(PUBLIC spate::runtime_core)
