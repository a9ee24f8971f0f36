if(NOT TARGET spate::kernels OR NOT TARGET spate::tests_harness)
  return()
endif()

add_library(spate_tests_kernels STATIC support.cpp)
target_link_libraries(spate_tests_kernels PUBLIC spate::kernels spate::tests_harness spate::tests_support)
spate_set_options(spate_tests_kernels)
# Every number of every test passes through its loops.
target_compile_options(spate_tests_kernels PRIVATE -O1)

# A program for each family: linear_test.cpp is test_kernels_linear.
file(GLOB topics RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *_test.cpp)
list(TRANSFORM topics REPLACE "_test\\.cpp$" "")
foreach(topic IN LISTS topics)
  spate_test(TOPIC ${topic} LIBRARIES spate_tests_kernels)
endforeach()
