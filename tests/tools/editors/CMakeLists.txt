if(TARGET spate)
  find_package(nlohmann_json REQUIRED)
  spate_test(LIBRARIES nlohmann_json::nlohmann_json DEPENDS spate)
endif()
