spate_test(LIBRARIES spate::runtime_tuning DEPENDS spate spate_installed)
if(NOT TARGET test_tools_cmake_package)
  return()
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set_property(
  SOURCE package.cpp
  PROPERTY COMPILE_DEFINITIONS
           "BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"" "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\""
           "CPACK_PROGRAM=\"${CMAKE_CPACK_COMMAND}\"" "GENERATOR=\"${CMAKE_GENERATOR}\""
           "MAKE_PROGRAM=\"${CMAKE_MAKE_PROGRAM}\"" "CXX_PROGRAM=\"${CMAKE_CXX_COMPILER}\""
           "CXX_FLAGS=\"${CMAKE_CXX_FLAGS}\"" "BUILD_TYPE=\"${CMAKE_BUILD_TYPE}\""
           "TYPE_FLAGS=\"-DCMAKE_CXX_FLAGS_${type}=${CMAKE_CXX_FLAGS_${type}}\""
           "VULKAN_HEADERS=\"${SPATE_VULKAN_INCLUDE_DIR}\"" "LICENCES=\"${SPATE_LICENCES_DIR}\"")
