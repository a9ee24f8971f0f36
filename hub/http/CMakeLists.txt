find_package(httplib CONFIG REQUIRED COMPONENTS OpenSSL)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)

spate_library(PUBLIC spate::hub_base spate::hub_formats PRIVATE httplib::httplib OpenSSL::Crypto OpenSSL::SSL)
