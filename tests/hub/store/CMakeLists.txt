if(NOT TARGET spate::hub_store)
  return()
endif()

find_package(httplib CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

spate_test(LIBRARIES spate::hub_store spate::hub_formats httplib::httplib OpenSSL::Crypto)
