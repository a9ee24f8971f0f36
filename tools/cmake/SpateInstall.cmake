# What `cmake --install` and CPack give; docs/building.md shows the layout. The programs find their libraries by it, so
# it is the same on every system.

include(CMakePackageConfigHelpers)

set(programs spate spate-hub spate-bench-kernels spate-cuda)
set(public_libraries runtime_core runtime_registry runtime_measure runtime_tuning runtime_vulkan kernels)
set(public_headers "")
if(SPATE_BUILD_RUNTIME)
  set(public_headers
      compiler/base/diagnostics.hpp compiler/base/error.hpp compiler/package/package.hpp
      runtime/core/device.hpp runtime/core/matrix_units.hpp runtime/core/recorder.hpp
      runtime/core/elastic_buffer.hpp runtime/core/memory_account.hpp
      runtime/measure/report.hpp runtime/measure/tensor.hpp runtime/measure/timer.hpp
      runtime/registry/registry.hpp runtime/registry/ways.hpp
      runtime/tuning/store.hpp runtime/tuning/tune.hpp runtime/vulkan/device.hpp)
endif()
if(TARGET spate_kernels)
  file(GLOB entry_points RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS kernels/*/*.hpp)
  list(APPEND public_headers kernels/package.hpp ${entry_points})
endif()

# Building this builds all that is installed, and no test.
add_custom_target(spate_installed)

# Gives what a linker takes for another project's target, file or flag. The package carries each file that isn't the
# system's, so its users need none of Spate's dependencies.
function(spate_installed_links out item)
  set(links "")
  if(TARGET "${item}")
    get_target_property(type ${item} TYPE)
    get_property(parts TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      get_target_property(file ${item} LOCATION)
      list(PREPEND parts "${file}")
    endif()
    list(TRANSFORM parts REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
    foreach(part IN LISTS parts)
      spate_installed_links(more "${part}")
      list(APPEND links ${more})
    endforeach()
  elseif(IS_ABSOLUTE "${item}")
    file(REAL_PATH "${item}" file)
    if(file MATCHES "${system_folders}")
      set(links "${item}")
    else()
      set_property(GLOBAL APPEND PROPERTY SPATE_LINKED_FILES "${file}")
      cmake_path(GET file FILENAME name)
      set(links "$<INSTALL_PREFIX>/lib/spate/${name}")
    endif()
  else()
    set(links "${item}")
  endif()
  set(${out} "${links}" PARENT_SCOPE)
endfunction()

# Installs one of the project's libraries, and those that it links.
function(spate_install_library name)
  set(target spate_${name})
  get_property(done TARGET ${target} PROPERTY EXPORT_NAME SET)
  if(done)
    return()
  endif()
  get_property(folders GLOBAL PROPERTY SPATE_LIBRARIES)
  get_property(items TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set(links "")
  foreach(item IN LISTS items)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" linked "${item}")
    string(REGEX REPLACE "^spate::" "" folder "${linked}")
    if(folder IN_LIST folders)
      spate_install_library(${folder})
      list(APPEND links "${item}")
    else()
      spate_installed_links(installed "${linked}")
      list(TRANSFORM installed REPLACE "(.+)" "$<INSTALL_INTERFACE:\\1>")
      list(APPEND links "$<BUILD_INTERFACE:${item}>" ${installed})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES links)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INTERFACE_LINK_LIBRARIES "${links}")
  install(TARGETS ${target} EXPORT Spate ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
  add_dependencies(spate_installed ${target})
endfunction()

set(system_folders "^(/usr)?/lib(32|64)?/")
foreach(name IN LISTS public_libraries)
  if(TARGET spate_${name})
    spate_install_library(${name})
  endif()
endforeach()

set(program_files "")
foreach(program IN LISTS programs)
  if(NOT TARGET ${program})
    continue()
  endif()
  set(carried $ORIGIN/../lib/spate)
  if(program STREQUAL "spate")
    install(TARGETS ${program} EXPORT Spate RUNTIME DESTINATION bin)
  elseif(program STREQUAL "spate-cuda")
    # Its own folder installs it, into libexec/spate.
    set(carried $ORIGIN/../../lib/spate)
  else()
    install(TARGETS ${program} RUNTIME DESTINATION bin)
  endif()
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "${carried};${carried}/bundled;${carried}/cxx"
                                              INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  add_dependencies(spate_installed ${program})
  list(APPEND program_files "$<TARGET_FILE:${program}>")
endforeach()

set(SPATE_LICENCES_DIR "$ENV{SPATE_LICENCES_DIR}" CACHE PATH "The dependencies' licences, as tools/dev gathers them")
get_property(linked_files GLOBAL PROPERTY SPATE_LINKED_FILES)
list(REMOVE_DUPLICATES linked_files)
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/SpateCarry.cmake]])
  spate_carry_headers([[${PROJECT_SOURCE_DIR}]] ${public_headers})
  spate_carry_libraries(
    SYSTEM_FOLDERS [[${system_folders}]]
    PROGRAMS [[${program_files}]]
    LINKED [[${linked_files}]]
    LOADED [[${SPATE_VULKAN_LIBRARY};${SPATE_WGPU_LIBRARY}]]
    LAVAPIPE [[${SPATE_LAVAPIPE_MANIFEST}]]
    NVRTC [[${SPATE_NVRTC_LIBRARY}]]
    SLANG [[${SPATE_SLANG_LIBRARY}]])
  spate_carry_licences([[${SPATE_LICENCES_DIR}]])")

install(EXPORT Spate NAMESPACE spate:: FILE SpateExports.cmake DESTINATION lib/cmake/Spate)
set(libstdcxx_release 0)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  string(REGEX MATCH "^[0-9]+" libstdcxx_release "${CMAKE_CXX_COMPILER_VERSION}")
endif()
configure_file("${CMAKE_CURRENT_LIST_DIR}/SpateConfig.cmake.in" package/SpateConfig.cmake @ONLY)
write_basic_package_version_file(package/SpateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/SpateConfig.cmake" "${PROJECT_BINARY_DIR}/package/SpateConfigVersion.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/SpateAddKernels.cmake" DESTINATION lib/cmake/Spate)

# `spate` holds the modules itself. These copies are for editors, and for Slang's own compiler.
install(DIRECTORY compiler/frontends/slang/modules/ DESTINATION share/spate/slang)
install(DIRECTORY docs examples DESTINATION share/spate)
install(FILES README.md DESTINATION share/spate)

set(CPACK_GENERATOR TZST)
set(CPACK_THREADS 0)
set(CPACK_PACKAGE_FILE_NAME "spate-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
string(TOLOWER "${CPACK_PACKAGE_FILE_NAME}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
include(CPack)
