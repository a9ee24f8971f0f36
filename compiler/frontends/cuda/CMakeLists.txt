# The library only runs spate-cuda, the program that holds Clang, so nothing else links or loads LLVM.
spate_library(PUBLIC spate::compiler_base spate::compiler_ir)
set_target_properties(spate_compiler_frontends_cuda PROPERTIES SOURCES "compile.cpp;messages.cpp")
target_link_libraries(spate_compiler_frontends PUBLIC spate::compiler_frontends_cuda)

find_library(SPATE_CLANG_TOOLING NAMES libclangTooling.a DOC "Clang 22's static libTooling, for CUDA sources")
cmake_path(GET SPATE_CLANG_TOOLING PARENT_PATH clang_libraries)
cmake_path(GET clang_libraries PARENT_PATH clang_prefix)
set(version "")
if(SPATE_CLANG_TOOLING AND EXISTS "${clang_prefix}/include/clang/Basic/Version.inc")
  file(STRINGS "${clang_prefix}/include/clang/Basic/Version.inc" version REGEX "CLANG_VERSION_MAJOR 22$")
endif()
if(NOT version)
  message(STATUS "Clang 22 was not found, so this build will refuse .cu sources")
  target_compile_definitions(spate_compiler_frontends_cuda PRIVATE SPATE_CUDA_PROGRAM="")
  return()
endif()

# Clang's headers are slow to compile, so the sources that include them are one batch.
file(GLOB with_clang CONFIGURE_DEPENDS clang/*.cpp)
file(GLOB without_clang CONFIGURE_DEPENDS lower/*.cpp)
set_source_files_properties(${with_clang} PROPERTIES UNITY_GROUP clang)
set_source_files_properties(${without_clang} main.cpp PROPERTIES UNITY_GROUP lower)
add_executable(spate-cuda ${with_clang} ${without_clang} headers.cpp main.cpp)
spate_set_options(spate-cuda)
set_target_properties(
  spate-cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/spate")
# The time is spent in Clang and in the passes, so optimising the rest would only slow the build.
target_compile_options(spate-cuda PRIVATE -O0)
target_include_directories(spate-cuda SYSTEM PRIVATE "${clang_prefix}/include")

# Linked statically, it starts at once, moves anywhere, and can't meet another LLVM.
set(archives
    clangTooling clangFrontend clangDriver clangOptions clangParse clangSerialization clangSema clangAPINotes clangEdit
    clangAnalysis clangAnalysisLifetimeSafety clangASTMatchers clangAST clangLex clangBasic clangSupport)
list(TRANSFORM archives REPLACE "(.+)" "${clang_libraries}/lib\\1.a")
set(llvm_archives
    AsmParser BinaryFormat Bit* Core DebugInfo* Demangle Frontend* IRReader MC MCParser Object Option Plugins
    ProfileData Remarks Support Symbolize TargetParser TextAPI WindowsDriver)
list(TRANSFORM llvm_archives REPLACE "(.+)" "${clang_libraries}/libLLVM\\1.a")
file(GLOB llvm_archives ${llvm_archives})
find_library(SPATE_ZLIB NAMES z libz.so.1 REQUIRED)
find_library(SPATE_ZSTD zstd REQUIRED)
target_link_libraries(
  spate-cuda PRIVATE spate::compiler_frontends_cuda spate::compiler_passes -Wl,--start-group ${archives}
                     ${llvm_archives} -Wl,--end-group ${SPATE_ZLIB} ${SPATE_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(spate-cuda PRIVATE -Wl,--gc-sections -Wl,--as-needed $<$<CONFIG:Release>:-s>)

# The headers go into the program, as pairs of a file name and a text.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/include" include/*)
set(entries "")
foreach(header IN LISTS headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "include/${header}")
  file(READ "include/${header}" text)
  string(APPEND entries "{\"${header}\", R\"header(${text})header\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/cuda_headers.inc CONTENT "@entries@" @ONLY)
target_include_directories(spate-cuda PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

set_property(SOURCE compile.cpp APPEND PROPERTY COMPILE_DEFINITIONS "SPATE_CUDA_PROGRAM=\"$<TARGET_FILE:spate-cuda>\"")
# In another project's build, spate_add_kernels asks for it only when there is a CUDA source.
if(PROJECT_IS_TOP_LEVEL)
  add_dependencies(spate_compiler_frontends spate-cuda)
endif()
install(TARGETS spate-cuda RUNTIME DESTINATION libexec/spate)
