spate_test(LIBRARIES spate::compiler_codegen spate::runtime_registry DEPENDS spate)
if(NOT TARGET test_tools_cmake)
  return()
endif()
spate_add_kernels(test_tools_cmake SOURCES kernels NAME sample NAMESPACE sample::kernels DEFINES OFFSET=100.0)

# What the tests' own small builds take from this one.
set(settings "${CMAKE_CURRENT_BINARY_DIR}/settings.cmake")
set(includes "$<TARGET_PROPERTY:spate::runtime_registry,INTERFACE_INCLUDE_DIRECTORIES>")
file(GENERATE OUTPUT "${settings}" CONTENT "
include([[${PROJECT_SOURCE_DIR}/tools/cmake/SpateAddKernels.cmake]])
set(CMAKE_CXX_FLAGS [[${CMAKE_CXX_FLAGS}]])
add_library(spate::runtime_registry INTERFACE IMPORTED)
target_compile_features(spate::runtime_registry INTERFACE cxx_std_23)
target_include_directories(spate::runtime_registry INTERFACE [[${includes}]])
target_link_libraries(spate::runtime_registry INTERFACE [[$<TARGET_FILE:spate::compiler_package>]]
                      [[$<TARGET_FILE:spate::compiler_base>]] [[$<TARGET_FILE:fmt::fmt>]])
")
set(flags "${CMAKE_CURRENT_BINARY_DIR}/include_flags.txt")
file(GENERATE OUTPUT "${flags}" CONTENT "\"-I$<JOIN:${includes},\" \"-I>\"\n")
set_property(
  SOURCE build_test.cpp
  PROPERTY COMPILE_DEFINITIONS "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"" "CMAKE_GENERATOR=\"${CMAKE_GENERATOR}\""
           "MAKE_PROGRAM=\"${CMAKE_MAKE_PROGRAM}\"" "CXX_PROGRAM=\"${CMAKE_CXX_COMPILER}\""
           "SETTINGS_FILE=\"${settings}\"" "INCLUDE_FLAGS_FILE=\"${flags}\"")
