# How the project's own folders become targets.

# Adds each folder that matches a pattern and has a CMakeLists.txt. Another project builds only those that it uses.
function(spate_add_folders)
  set(on_demand "")
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT SPATE_BUILD_TESTS)
    set(on_demand EXCLUDE_FROM_ALL)
  endif()
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory("${folder}" ${on_demand})
    endforeach()
  endforeach()
endfunction()

function(spate_set_options target)
  # Designated initialisers leave out what has a default. The reference arithmetic must never be fused.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
  # GCC takes each source of a unity build for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SPATE_WARNINGS_AS_ERRORS})
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# spate_library([PUBLIC targets...] [PRIVATE targets...])
#
# Makes the current folder, say compiler/ir, the library spate::compiler_ir. Its headers are visible, as
# "spate/compiler/ir/...", only to targets that link it: an include against the arrows doesn't compile.
function(spate_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "PUBLIC;PRIVATE")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE folder)
  string(MAKE_C_IDENTIFIER "${folder}" name)

  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include_root}/spate/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/spate/${folder}" SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(sources)
    add_library(spate_${name} STATIC ${sources})
    target_include_directories(spate_${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
    target_link_libraries(spate_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    target_compile_features(spate_${name} PUBLIC cxx_std_23)
    spate_set_options(spate_${name})
  else()
    add_library(spate_${name} INTERFACE)
    target_include_directories(spate_${name} INTERFACE "$<BUILD_INTERFACE:${include_root}>")
    target_link_libraries(spate_${name} INTERFACE ${arg_PUBLIC})
  endif()
  add_library(spate::${name} ALIAS spate_${name})
  set_property(GLOBAL APPEND PROPERTY SPATE_LIBRARIES ${name})
endfunction()

# Lets the target include a file's text, as a string literal, under the name `header`.
function(spate_embed_text target source header)
  file(READ ${source} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(CONFIGURE OUTPUT ${header} CONTENT "R\"splash(@text@)splash\"" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# spate_test([TOPIC topic] LIBRARIES targets... [DEPENDS targets...])
#
# Makes the *.cpp of the current folder, say tests/compiler/ir, the program test_compiler_ir. A build that lacks one
# of the targets leaves the program out. With a topic, the program is test_compiler_ir_topic, from topic_test.cpp.
function(spate_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TOPIC" "LIBRARIES;DEPENDS")
  foreach(needed IN LISTS arg_LIBRARIES arg_DEPENDS)
    if(NOT TARGET ${needed})
      return()
    endif()
  endforeach()
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/tests" OUTPUT_VARIABLE folder)
  string(MAKE_C_IDENTIFIER "test_${folder}" name)

  if(arg_TOPIC)
    string(APPEND name _${arg_TOPIC})
    set(sources ${arg_TOPIC}_test.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE spate::tests_support GTest::gmock_main ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  spate_set_options(${name})
  # Optimising the test macros would double the build's time, and gain nothing.
  target_compile_options(${name} PRIVATE -O0)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  add_test(NAME ${name} COMMAND ${name})
endfunction()
