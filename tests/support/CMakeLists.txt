spate_library(PUBLIC spate::compiler_base GTest::gmock)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS "SPATE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
