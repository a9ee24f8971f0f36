spate_library(PUBLIC spate::hub_models spate::hub_text PRIVATE spate::runtime_measure)
