spate_library(PUBLIC spate::compiler_base PRIVATE spate::dsl_syntax)
