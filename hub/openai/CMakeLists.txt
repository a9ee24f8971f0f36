spate_library(PUBLIC spate::hub_host spate::hub_http)
