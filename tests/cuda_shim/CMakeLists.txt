spate_library(PUBLIC spate::compiler_package PRIVATE spate::tests_support)
set_source_files_properties(shim.cpp PROPERTIES COMPILE_DEFINITIONS "SPATE_CXX_COMPILER=\"${CMAKE_CXX_COMPILER}\"")
