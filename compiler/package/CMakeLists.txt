spate_library(PUBLIC spate::compiler_base)

# Used header-only.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(spate_compiler_package SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
