find_package(nlohmann_json REQUIRED)

spate_library(
  PUBLIC spate::dsl_lower
  PRIVATE nlohmann_json::nlohmann_json spate::compiler_package spate::compiler_passes spate::dsl_editor spate::dsl_eval
          spate::dsl_format)
