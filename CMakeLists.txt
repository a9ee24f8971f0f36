cmake_minimum_required(VERSION 3.28)
project(Spate VERSION 0.1.0 LANGUAGES CXX)

option(SPATE_BUILD_COMPILER "Build the front ends and the spate program" ON)
option(SPATE_BUILD_RUNTIME "Build the runtime and its back ends" ON)
option(SPATE_BUILD_HUB "Build the kernel library and the hub; needs the compiler and the runtime" ON)
option(SPATE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SPATE_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

if(SPATE_BUILD_HUB AND NOT (SPATE_BUILD_COMPILER AND SPATE_BUILD_RUNTIME))
  message(FATAL_ERROR "SPATE_BUILD_HUB needs SPATE_BUILD_COMPILER and SPATE_BUILD_RUNTIME")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(tools/cmake/SpateTargets.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The runtime needs these too: it reads packages, and emits again from their IR.
spate_add_folders(compiler/base compiler/package compiler/ir compiler/passes compiler/targets)
if(SPATE_BUILD_COMPILER)
  spate_add_folders(compiler/frontends compiler/codegen dsl/* tools/driver tools/spate)
endif()
if(SPATE_BUILD_RUNTIME)
  spate_add_folders(runtime/*)
endif()
if(SPATE_BUILD_HUB)
  spate_add_folders(kernels hub/* tools/spate-hub)
endif()
if(SPATE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
