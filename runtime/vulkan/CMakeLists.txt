# Its header needs Vulkan's, which an application that has a device brings itself.
spate_library(PUBLIC spate::runtime_core PRIVATE spate::runtime_backends spate::driver_headers)
