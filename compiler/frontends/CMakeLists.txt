find_package(SPIRV-Headers CONFIG REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)
spate_library(PUBLIC spate::compiler_base spate::compiler_ir PRIVATE SPIRV-Headers::SPIRV-Headers SPIRV-Tools)

# The CUDA front end has targets of its own.
get_target_property(sources spate_compiler_frontends SOURCES)
file(GLOB_RECURSE cuda_sources cuda/*.cpp)
list(REMOVE_ITEM sources "" ${cuda_sources})
set_target_properties(spate_compiler_frontends PROPERTIES SOURCES "${sources}")

# Slang is loaded at run time; the build takes only its header, and notes where the library is.
find_path(SPATE_SLANG_INCLUDE_DIR slang-deprecated.h PATH_SUFFIXES slang shader-slang)
find_library(SPATE_SLANG_LIBRARY NAMES libslang-compiler.so.0.2026.12 slang-compiler)
if(NOT SPATE_SLANG_INCLUDE_DIR OR NOT SPATE_SLANG_LIBRARY)
  message(STATUS "Slang was not found, so this build will refuse .slang sources")
  set_source_files_properties(slang/files.cpp slang/generics.cpp slang/library.cpp slang/reflection.cpp slang/session.cpp
                              PROPERTIES HEADER_FILE_ONLY ON)
  return()
endif()

# The shipped modules go into the program, as pairs of a file name and a text.
file(GLOB modules CONFIGURE_DEPENDS slang/modules/*.slang)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(entries "")
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(READ "${module}" text)
  string(APPEND entries "{\"${name}\", R\"slang(${text})slang\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/shipped_modules.inc CONTENT "@entries@" @ONLY)

file(REAL_PATH "${SPATE_SLANG_LIBRARY}" library)
target_compile_definitions(spate_compiler_frontends PRIVATE SPATE_SLANG_LIBRARY="${library}")
target_include_directories(spate_compiler_frontends PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_include_directories(spate_compiler_frontends SYSTEM PRIVATE "${SPATE_SLANG_INCLUDE_DIR}")
