spate_test(LIBRARIES spate::tools_bench_kernels_frame)
