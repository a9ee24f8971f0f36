if(TARGET spate AND TARGET spate::tests_emitter_cases)
  find_package(nlohmann_json REQUIRED)
  # Of the back ends, the host takes only where the loader and the layers are.
  spate_test(
    LIBRARIES spate::tests_emitter_cases spate::runtime_backends spate::driver_headers spate::compiler_targets_cross
              nlohmann_json::nlohmann_json
    DEPENDS spate)

  find_program(SPATE_SPIRV_VAL spirv-val)
  target_compile_definitions(test_conformance_engines PRIVATE SPATE_GLSLANG="${SPATE_GLSLANG}" SPATE_SPIRV_VAL="${SPATE_SPIRV_VAL}")
  find_path(SPATE_VALIJSON_INCLUDE_DIR valijson/validator.hpp)
  if(SPATE_VALIJSON_INCLUDE_DIR)
    target_include_directories(test_conformance_engines SYSTEM PRIVATE "${SPATE_VALIJSON_INCLUDE_DIR}")
  endif()
endif()
