spate_library(PUBLIC spate::runtime_core spate::runtime_registry)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.splash *.slang)
spate_add_kernels(spate_kernels SOURCES ${sources} NAME library NAMESPACE spate::kernels)
