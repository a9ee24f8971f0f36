find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::hub_layers spate::hub_text PRIVATE nlohmann_json::nlohmann_json)
