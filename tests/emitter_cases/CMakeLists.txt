if(TARGET spate::tests_harness)
  spate_library(PUBLIC spate::tests_harness spate::compiler_targets)
endif()
