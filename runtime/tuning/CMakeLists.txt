spate_library(PUBLIC spate::runtime_measure spate::runtime_registry PRIVATE spate::compiler_ir)
