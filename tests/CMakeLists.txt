find_package(GTest CONFIG REQUIRED)

add_subdirectory(support)
add_subdirectory(cuda_shim)
add_subdirectory(mock_driver)
add_subdirectory(harness)
add_subdirectory(emitter_cases)
spate_add_folders(compiler/* compiler/*/* dsl dsl/* runtime/* kernels hub/* tools/* conformance conformance/* models)
