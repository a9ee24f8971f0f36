find_package(nlohmann_json REQUIRED)

spate_library(PUBLIC spate::hub_layers spate::hub_text PRIVATE nlohmann_json::nlohmann_json spate::hub_base spate::hub_onnx)

# An architecture is a folder with an architecture.cpp, which defines `Architecture FOLDER_architecture()`.
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */architecture.cpp)
list(TRANSFORM sources REPLACE "(.*)/.*" "X(\\1)" OUTPUT_VARIABLE rows)
list(JOIN rows " " rows)
file(CONFIGURE OUTPUT architectures.hpp CONTENT "#define SPATE_ARCHITECTURES(X) @rows@\n" @ONLY)
target_include_directories(spate_hub_models PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
