find_package(OpenSSL REQUIRED COMPONENTS Crypto)

spate_library(PUBLIC spate::hub_host spate::hub_http PRIVATE OpenSSL::Crypto)
