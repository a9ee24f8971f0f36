find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::hub_graph spate::hub_picture PRIVATE nlohmann_json::nlohmann_json)
