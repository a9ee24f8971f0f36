spate_library(
  PUBLIC spate::compiler_package
  PRIVATE spate::compiler_codegen spate::compiler_frontends spate::compiler_ir spate::compiler_passes spate::compiler_targets spate::compiler_targets_cross spate::dsl_lower Threads::Threads)
