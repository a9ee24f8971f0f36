spate_library(PUBLIC spate::compiler_base)
