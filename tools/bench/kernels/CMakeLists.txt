find_package(CLI11 REQUIRED)

add_subdirectory(frame)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spate-bench-kernels ${sources})
target_link_libraries(spate-bench-kernels PRIVATE spate::tools_bench_kernels_frame spate::kernels CLI11::CLI11)
spate_set_options(spate-bench-kernels)
