# spate_add_kernels(target SOURCES files-or-folders... [NAME name] [NAMESPACE namespace]
#                   [INCLUDE_DIRECTORIES folders...] [DEFINES NAME=VALUE...])
#
# Compiles kernels at build time and embeds them in `target`, which, like all that links it, can then
# `#include "<name>.hpp"` for the typed launchers and `namespace::package()`. See docs/embedding.md.

include_guard(GLOBAL)

function(spate_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;NAMESPACE" "SOURCES;INCLUDE_DIRECTORIES;DEFINES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spate_add_kernels(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_SOURCES)
    message(FATAL_ERROR "spate_add_kernels(${target}): SOURCES names no file or folder")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "spate_add_kernels(${target}): there is no such target")
  endif()
  if(NOT TARGET spate::runtime_registry)
    message(FATAL_ERROR "spate_add_kernels(${target}): this Spate was built without its runtime")
  endif()
  get_target_property(target_folder ${target} BINARY_DIR)
  if(NOT target_folder STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "spate_add_kernels(${target}): call it in the CMakeLists.txt that makes the target")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME ${target}_kernels)
  endif()
  if(NOT DEFINED arg_NAMESPACE)
    string(MAKE_C_IDENTIFIER "${arg_NAME}" arg_NAMESPACE)
  endif()

  if(NOT SPATE_PROGRAM AND NOT TARGET spate::spate)
    find_program(SPATE_PROGRAM spate DOC "The spate program that compiles kernels" REQUIRED)
  endif()
  if(SPATE_PROGRAM)
    set(program "${SPATE_PROGRAM}")
  else()
    set(program spate::spate)
  endif()

  set(sources "")
  set(source_files "")
  set(cuda_files "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
    # Folders reach the build through the depfile.
    if(NOT IS_DIRECTORY "${source}")
      list(APPEND source_files "${source}")
    elseif(TARGET spate-cuda)
      file(GLOB_RECURSE found CONFIGURE_DEPENDS "${source}/*.cu")
      list(APPEND cuda_files ${found})
    endif()
  endforeach()
  # The program that holds Clang is slow to build, so only its users wait for it.
  set(helpers "")
  if(TARGET spate-cuda AND (cuda_files OR source_files MATCHES "\\.cu(;|$)"))
    set(helpers spate-cuda)
  endif()
  set(options "")
  foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include NORMALIZE)
    list(APPEND options -I "${include}")
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options -D "${define}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  set(stem "${folder}/${arg_NAME}")
  # The header is a byproduct, as `spate` leaves it untouched while the kernels' interfaces stay the same.
  add_custom_command(
    OUTPUT "${stem}.cpp"
    BYPRODUCTS "${stem}.hpp"
    COMMAND "${program}" compile ${sources} ${options} --no-kernel-files --namespace "${arg_NAMESPACE}"
            --header "${stem}.hpp" --embed "${stem}.cpp" --depfile "${stem}.d"
    DEPENDS "${program}" ${helpers} ${source_files}
    DEPFILE "${stem}.d"
    COMMENT "Compiling the kernels of ${arg_NAME}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.cpp" "${stem}.hpp")
  set_source_files_properties("${stem}.cpp" TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # As properties, since target_link_libraries would force one of its two signatures on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES spate::runtime_registry)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES spate::runtime_registry)
endfunction()
