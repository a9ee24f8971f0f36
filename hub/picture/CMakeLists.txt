find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_path(WEBP_INCLUDE_DIR webp/demux.h REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)

spate_library(PUBLIC spate::compiler_base PRIVATE spate::hub_base JPEG::JPEG PNG::PNG ${WEBP_DEMUX_LIBRARY} ${WEBP_LIBRARY})
target_include_directories(spate_hub_picture SYSTEM PRIVATE ${WEBP_INCLUDE_DIR})
