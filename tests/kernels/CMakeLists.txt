spate_test(LIBRARIES spate::kernels spate::tests_harness)

# Every number of every test passes through these loops.
set_source_files_properties(support.cpp PROPERTIES COMPILE_OPTIONS -O1)
