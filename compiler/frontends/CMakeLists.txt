spate_library(PUBLIC spate::compiler_base spate::compiler_ir)
