# What `cmake --install` puts in place, and the .deb and tarball that CPack makes of it.
include(CMakePackageConfigHelpers)

# A program that links libmeshplan.a adds only fmt and yaml-cpp, so the archive takes in the other libraries.
set(merge "CREATE merged.a\nADDLIB $<TARGET_FILE_NAME:meshplan>\n")
foreach(library pugixml uchardet utf8proc)
  get_target_property(file meshplan_${library} LOCATION)
  if(file MATCHES "\\.a$")
    string(APPEND merge "ADDLIB ${file}\n")
  else()
    target_link_libraries(meshplan INTERFACE $<INSTALL_INTERFACE:${library}>)
  endif()
endforeach()
file(GENERATE OUTPUT merge.ar CONTENT "${merge}SAVE\nEND\n")
add_custom_command(TARGET meshplan POST_BUILD COMMAND ${CMAKE_AR} -M < merge.ar
                   COMMAND ${CMAKE_COMMAND} -E rename merged.a $<TARGET_FILE:meshplan>)

set(package_config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/meshplan)
write_basic_package_version_file(meshplan-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS plan)
install(TARGETS meshplan EXPORT meshplan-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT meshplan-targets NAMESPACE meshplan:: DESTINATION ${package_config_dir})
install(FILES src/cmake/meshplan-config.cmake ${PROJECT_BINARY_DIR}/meshplan-config-version.cmake
        DESTINATION ${package_config_dir})
install(DIRECTORY include/meshplan TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY hardware models DESTINATION ${CMAKE_INSTALL_DATADIR}/meshplan)

# The program writes its own man page and completions, so that they cannot fall behind its flags.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT plan.1 plan.bash plan.zsh
    COMMAND plan man > plan.1
    COMMAND plan completion bash > plan.bash
    COMMAND plan completion zsh > plan.zsh
    DEPENDS plan
    COMMENT "Writing the man page and the completions")
  add_custom_target(manual ALL DEPENDS plan.1 plan.bash plan.zsh)
  install(FILES ${PROJECT_BINARY_DIR}/plan.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/plan.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME plan)
  # Debian's zsh looks in site-functions only under /usr/local, and in vendor-completions under /usr.
  foreach(folder site-functions vendor-completions)
    install(FILES ${PROJECT_BINARY_DIR}/plan.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _plan)
  endforeach()
endif()

# The .deb depends on what `plan` links. dpkg-shlibdeps would add CUDA, which only plan-probe needs.
function(debian_dependencies result)
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc ERROR_QUIET)
  string(REGEX MATCH "[0-9.]+" libc "${libc}")
  set(packages "libc6 (>= ${libc})" libstdc++6)
  set(linked meshplan_pugixml meshplan_uchardet meshplan_utf8proc meshplan_yaml-cpp)
  if(NOT MESHPLAN_STANDALONE)
    list(APPEND linked fmt::fmt)
  endif()
  foreach(library IN LISTS linked)
    get_target_property(file ${library} LOCATION)
    if(NOT file MATCHES "\\.a$")
      file(REAL_PATH ${file} file)
      execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner ERROR_QUIET)
      string(REGEX MATCH "^[^:]+" owner "${owner} :")
      string(STRIP "${owner}" owner)
      list(APPEND packages ${owner})
    endif()
  endforeach()
  list(JOIN packages ", " packages)
  set(${result} "${packages}" PARENT_SCOPE)
endfunction()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The meshplan authors")
set(CPACK_PACKAGE_DESCRIPTION "Finds the fastest parallel layout that fits, and explains its time and memory.")
set(CPACK_PACKAGE_FILE_NAME meshplan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
find_program(DPKG_QUERY dpkg-query)
if(DPKG_QUERY)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libyaml-cpp-dev")
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_names.cmake)
  file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
  debian_dependencies(CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()
include(CPack)
