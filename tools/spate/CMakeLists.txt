find_package(CLI11 REQUIRED)

add_subdirectory(lsp)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spate ${sources})
target_link_libraries(
  spate PRIVATE CLI11::CLI11 spate::compiler_codegen spate::compiler_ir spate::compiler_targets spate::dsl_format spate::tools_driver
                spate::tools_spate_lsp)
target_include_directories(spate PRIVATE .)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS "SPATE_VERSION=\"${PROJECT_VERSION}\"")
spate_set_options(spate)

if(SPATE_BUILD_RUNTIME)
  file(GLOB run_sources CONFIGURE_DEPENDS run/*.cpp)
  target_sources(spate PRIVATE ${run_sources})
  target_link_libraries(spate PRIVATE spate::runtime_core spate::runtime_tuning)
  spate_embed_text(spate run/ceilings.splash ceilings.inc)
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS SPATE_HAS_RUNTIME)
endif()
