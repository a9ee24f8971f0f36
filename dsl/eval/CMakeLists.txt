spate_library(PUBLIC spate::dsl_syntax PRIVATE spate::dsl_prelude)
