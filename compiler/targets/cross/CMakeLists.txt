spate_library(PUBLIC spate::compiler_targets PRIVATE spate::compiler_passes)

# It has one package for each of its libraries.
set(found ON)
foreach(part core glsl hlsl msl)
  find_package(spirv_cross_${part} CONFIG QUIET)
  if(NOT spirv_cross_${part}_FOUND)
    set(found OFF)
  endif()
endforeach()
if(found)
  target_link_libraries(spate_compiler_targets_cross PRIVATE spirv-cross-msl spirv-cross-hlsl spirv-cross-glsl spirv-cross-core)
else()
  message(STATUS "SPIRV-Cross was not found, so this build will refuse the targets msl, hlsl and glsl")
endif()
set_source_files_properties(translate.cpp PROPERTIES
  COMPILE_DEFINITIONS SPATE_HAS_SPIRV_CROSS=$<BOOL:${found}> SKIP_UNITY_BUILD_INCLUSION ON)
