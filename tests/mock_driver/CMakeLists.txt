find_library(SPATE_LAVAPIPE_LIBRARY vulkan_lvp)
if(NOT SPATE_BUILD_RUNTIME OR NOT SPATE_LAVAPIPE_LIBRARY)
  return()
endif()

add_library(spate_mock_driver MODULE driver.cpp)
target_link_libraries(spate_mock_driver PRIVATE spate::driver_headers ${CMAKE_DL_LIBS})
target_compile_definitions(spate_mock_driver PRIVATE SPATE_LAVAPIPE_LIBRARY="${SPATE_LAVAPIPE_LIBRARY}")
# The loader unloads a driver with each instance, and the count of memory must outlast that.
target_link_options(spate_mock_driver PRIVATE LINKER:-z,nodelete)
set_target_properties(spate_mock_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
spate_set_options(spate_mock_driver)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/tests/mock_driver.json" CONTENT [[
{"file_format_version": "1.0.0", "ICD": {"library_path": "./$<TARGET_FILE_NAME:spate_mock_driver>", "api_version": "1.4.0"}}
]])
