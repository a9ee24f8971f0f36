spate_library(PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
