spate_library(PUBLIC spate::dsl_eval)
