find_package(SPIRV-Headers CONFIG REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)

# Distributions ship SPIRV-Tools as a static library, a shared one, or both.
if(TARGET SPIRV-Tools-static)
  set(spirv_tools SPIRV-Tools-static)
else()
  set(spirv_tools SPIRV-Tools)
endif()

spate_library(
  PUBLIC spate::compiler_ir spate::compiler_package
  PRIVATE spate::compiler_passes SPIRV-Headers::SPIRV-Headers ${spirv_tools})

# SPIRV-Cross's languages are a library of their own, which the runtime doesn't link.
get_target_property(sources spate_compiler_targets SOURCES)
file(GLOB cross_sources cross/*.cpp)
list(REMOVE_ITEM sources "" ${cross_sources})
set_target_properties(spate_compiler_targets PROPERTIES SOURCES "${sources}")
if(SPATE_BUILD_COMPILER)
  add_subdirectory(cross)
endif()
