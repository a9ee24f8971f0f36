spate_library(PUBLIC spate::runtime_base PRIVATE spate::runtime_backends spate::compiler_targets Threads::Threads)
