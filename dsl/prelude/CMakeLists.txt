spate_library()

file(READ prelude.splash prelude)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.splash)
file(CONFIGURE OUTPUT prelude.inc CONTENT "R\"splash(@prelude@)splash\"" @ONLY)
target_include_directories(spate_dsl_prelude PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
