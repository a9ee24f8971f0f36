find_package(GTest CONFIG REQUIRED)

add_subdirectory(support)
spate_add_folders(compiler/* compiler/*/* dsl dsl/* runtime/* kernels hub/* tools/* conformance conformance/* models)
