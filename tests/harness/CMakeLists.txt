if(TARGET spate::runtime_core AND TARGET spate::tools_driver)
  spate_library(PUBLIC spate::runtime_core spate::tests_support spate::tools_driver)
endif()
