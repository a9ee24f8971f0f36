find_package(prometheus-cpp CONFIG REQUIRED)

spate_library(PUBLIC spate::hub_host spate::hub_http PRIVATE spate::hub_openai spate::hub_web prometheus-cpp::core)
