add_library(spate_tests_reseal INTERFACE)
target_include_directories(spate_tests_reseal INTERFACE .)
target_include_directories(spate_tests_reseal SYSTEM INTERFACE "${XXHASH_INCLUDE_DIR}")

spate_test(LIBRARIES spate::compiler_package spate_tests_reseal)
