find_path(AVAHI_INCLUDE_DIR avahi-core/core.h REQUIRED)
find_library(AVAHI_CORE_LIBRARY avahi-core REQUIRED)
find_library(AVAHI_COMMON_LIBRARY avahi-common REQUIRED)

spate_library(PUBLIC spate::compiler_base PRIVATE ${AVAHI_CORE_LIBRARY} ${AVAHI_COMMON_LIBRARY} Threads::Threads)
target_include_directories(spate_hub_discovery SYSTEM PRIVATE ${AVAHI_INCLUDE_DIR})
