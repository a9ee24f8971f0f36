spate_library(PUBLIC spate::runtime_core spate::runtime_registry)

# A family is a folder of kernels. Each has its own package, and its own header of launchers, such as
# "linear_kernels.hpp", so an edit compiles only that family again.
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */*.splash */*.slang)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE families)
list(REMOVE_DUPLICATES families)
list(REMOVE_ITEM families common)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/spate_kernels.kernels")
set(family_declarations "")
set(family_packages "")
foreach(family IN LISTS families)
  spate_add_kernels(spate_kernels SOURCES ${family} NAME ${family}_kernels NAMESPACE spate::kernels)
  # The families share a namespace, whose `package` is to join all of theirs.
  set_source_files_properties("${generated}/${family}_kernels.cpp" PROPERTIES COMPILE_DEFINITIONS
                                                                              package=${family}_package)
  string(APPEND family_declarations "Package ${family}_package();\n")
  string(APPEND family_packages "${family}_package, ")
endforeach()

configure_file(package.cpp.in "${generated}/package.cpp" @ONLY)
target_sources(spate_kernels PRIVATE "${generated}/package.cpp")
