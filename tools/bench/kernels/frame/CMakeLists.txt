find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::runtime_measure spate::runtime_registry spate::tools_driver
              PRIVATE nlohmann_json::nlohmann_json)
