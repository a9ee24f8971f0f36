spate_test(LIBRARIES spate::tools_bench_kernels_frame DEPENDS spate-bench-kernels spate-hub)
