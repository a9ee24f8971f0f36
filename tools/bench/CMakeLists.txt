add_subdirectory(kernels)
add_subdirectory(reference)

add_executable(spate-bench-decode decode.cpp)
target_link_libraries(spate-bench-decode PRIVATE spate::tools_bench_reference)
spate_set_options(spate-bench-decode)

add_executable(spate-bench-perplexity perplexity.cpp)
target_link_libraries(spate-bench-perplexity PRIVATE spate::hub_engine)
spate_set_options(spate-bench-perplexity)

add_executable(spate-bench-detector detector.cpp)
target_link_libraries(spate-bench-detector PRIVATE spate::hub_graph spate::runtime_tuning)
spate_set_options(spate-bench-detector)
