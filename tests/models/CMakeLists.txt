spate_test(LIBRARIES spate::tools_bench_reference spate::tests_harness)
