spate_library(PUBLIC spate::compiler_ir spate::compiler_package PRIVATE spate::compiler_passes)
