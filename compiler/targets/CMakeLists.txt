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
