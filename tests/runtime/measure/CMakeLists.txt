find_package(nlohmann_json REQUIRED)

spate_test(LIBRARIES spate::runtime_measure spate::tests_harness nlohmann_json::nlohmann_json)
