find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_path(MPG123_INCLUDE_DIR mpg123.h REQUIRED)
find_library(MPG123_LIBRARY mpg123 REQUIRED)
find_path(SOXR_INCLUDE_DIR soxr.h REQUIRED)
find_library(SOXR_LIBRARY soxr REQUIRED)

spate_library(PUBLIC spate::compiler_base PRIVATE spate::hub_base ${SNDFILE_LIBRARY} ${MPG123_LIBRARY} ${SOXR_LIBRARY})
target_include_directories(spate_hub_media SYSTEM PRIVATE ${SNDFILE_INCLUDE_DIR} ${MPG123_INCLUDE_DIR} ${SOXR_INCLUDE_DIR})
