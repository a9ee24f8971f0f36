find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::runtime_tuning spate::tools_driver
              PRIVATE nlohmann_json::nlohmann_json)
