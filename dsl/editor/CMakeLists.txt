spate_library(PUBLIC spate::dsl_lower spate::compiler_base PRIVATE spate::dsl_check)
