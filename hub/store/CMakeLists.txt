find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

spate_library(PUBLIC spate::compiler_base PRIVATE spate::hub_formats CURL::libcurl OpenSSL::Crypto)
