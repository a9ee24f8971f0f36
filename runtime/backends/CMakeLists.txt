find_package(SPIRV-Headers CONFIG REQUIRED)

spate_library(
  PUBLIC spate::runtime_hal
  PRIVATE spate::compiler_passes spate::compiler_targets SPIRV-Headers::SPIRV-Headers Threads::Threads ${CMAKE_DL_LIBS})

find_path(SPATE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_path(SPATE_VMA_INCLUDE_DIR vk_mem_alloc.h PATH_SUFFIXES vma REQUIRED)
find_path(SPATE_WGPU_INCLUDE_DIR wgpu.h PATH_SUFFIXES webgpu REQUIRED)
find_path(SPATE_CUDA_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The back ends' headers are for them and their tests; runtime/core includes only open.hpp.
add_library(spate_driver_headers INTERFACE)
add_library(spate::driver_headers ALIAS spate_driver_headers)
target_include_directories(spate_driver_headers SYSTEM INTERFACE "${SPATE_VULKAN_INCLUDE_DIR}" "${SPATE_VMA_INCLUDE_DIR}"
  "${SPATE_WGPU_INCLUDE_DIR}" "${SPATE_CUDA_INCLUDE_DIR}" "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(spate_driver_headers INTERFACE VK_NO_PROTOTYPES)
target_link_libraries(spate_runtime_backends PRIVATE spate::driver_headers)

# Nothing links the drivers. Their folders are noted, as the last places to look in at run time.
find_library(SPATE_VULKAN_LIBRARY vulkan)
find_library(SPATE_WGPU_LIBRARY wgpu_native)
find_library(SPATE_NVRTC_LIBRARY nvrtc)
find_file(SPATE_LAVAPIPE_MANIFEST NAMES "lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json" lvp_icd.json
  PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATHS /usr/local /usr PATH_SUFFIXES share/vulkan/icd.d)
find_file(SPATE_VALIDATION_MANIFEST VkLayer_khronos_validation.json
  PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATH_SUFFIXES share/vulkan/explicit_layer.d)
foreach(name VULKAN_LIBRARY WGPU_LIBRARY NVRTC_LIBRARY LAVAPIPE_MANIFEST VALIDATION_MANIFEST)
  set(path "")
  if(SPATE_${name})
    set(path "${SPATE_${name}}")
  endif()
  set_property(SOURCE common/locations.cpp APPEND PROPERTY COMPILE_DEFINITIONS "SPATE_${name}=\"${path}\"")
endforeach()
