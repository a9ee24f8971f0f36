spate_library(PUBLIC spate::compiler_base GTest::gmock)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS "SPATE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

find_program(SPATE_GLSLANG glslang)
find_program(SPATE_SPIRV_AS spirv-as)
find_program(SPATE_SPIRV_OPT spirv-opt)
set_property(SOURCE spirv_tools.cpp PROPERTY COMPILE_DEFINITIONS SPATE_GLSLANG="${SPATE_GLSLANG}"
             SPATE_SPIRV_AS="${SPATE_SPIRV_AS}" SPATE_SPIRV_OPT="${SPATE_SPIRV_OPT}")
