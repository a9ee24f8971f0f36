find_package(CLI11 REQUIRED)

# Apart from the program, as the tests link a second one.
add_library(spate_hub_program OBJECT bench.cpp chat.cpp discover.cpp main.cpp models.cpp ocr.cpp serve.cpp
                                     serve_options.cpp setup.cpp speak.cpp transcribe.cpp)
target_link_libraries(spate_hub_program PRIVATE spate::hub_discovery spate::hub_server spate::hub_store
                                                spate::runtime_tuning CLI11::CLI11)
target_compile_definitions(spate_hub_program PRIVATE SPATE_VERSION="${PROJECT_VERSION}")
spate_set_options(spate_hub_program)

add_executable(spate-hub)
target_link_libraries(spate-hub PRIVATE spate_hub_program)
