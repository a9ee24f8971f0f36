find_package(nlohmann_json CONFIG REQUIRED)

spate_library(PUBLIC spate::compiler_base nlohmann_json::nlohmann_json)
