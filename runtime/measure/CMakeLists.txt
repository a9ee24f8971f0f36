find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::runtime_core PRIVATE nlohmann_json::nlohmann_json)
