find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::compiler_package PRIVATE nlohmann_json::nlohmann_json)
