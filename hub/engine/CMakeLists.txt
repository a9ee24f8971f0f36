spate_library(PUBLIC spate::hub_models spate::hub_text PRIVATE spate::hub_base spate::runtime_measure)
