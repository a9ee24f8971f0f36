spate_library(PUBLIC spate::runtime_base)
