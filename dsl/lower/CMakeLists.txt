spate_library(PUBLIC spate::compiler_ir PRIVATE spate::dsl_check)
