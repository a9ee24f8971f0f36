find_package(CLI11 REQUIRED)

add_executable(spate-hub bench.cpp chat.cpp main.cpp setup.cpp)
target_link_libraries(spate-hub PRIVATE spate::hub_engine spate::hub_store spate::runtime_tuning CLI11::CLI11)
target_compile_definitions(spate-hub PRIVATE SPATE_VERSION="${PROJECT_VERSION}")
spate_set_options(spate-hub)
