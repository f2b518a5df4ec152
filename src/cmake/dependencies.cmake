# Finds the libraries. With MESHPLAN_STANDALONE each is taken as an archive or compiled from its headers.
set(missing "")

# need_package(NAME DEBIAN_PACKAGE): a library that describes itself to CMake.
macro(need_package name package)
  find_package(${name} QUIET NO_MODULE)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${package})
  endif()
endmacro()

# need_library(NAME HEADER DEBIAN_PACKAGE): defines the target meshplan_NAME, unless the web build has done so.
function(need_library name header package)
  if(TARGET meshplan_${name})
    return()
  endif()
  find_path(${name}_INCLUDE_DIR ${header})
  set(file ${name}_SHARED_FIRST)
  if(MESHPLAN_STANDALONE)
    set(file ${name}_ARCHIVE_FIRST)
    list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  find_library(${file} ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${file})
    set(missing ${missing} ${package} PARENT_SCOPE)
    return()
  elseif(MESHPLAN_STANDALONE AND NOT SKBUILD AND NOT ${file} MATCHES "\\.a$")
    message(WARNING "There is no lib${name}.a, so plan will need ${${file}} wherever it runs")
  endif()
  add_library(meshplan_${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(meshplan_${name} PROPERTIES IMPORTED_LOCATION ${${file}}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

find_package(Threads REQUIRED)
need_package(CLI11 libcli11-dev)
need_package(Eigen3 libeigen3-dev)
need_package(fmt libfmt-dev)
need_package(nlohmann_json nlohmann-json3-dev)
need_package(spdlog libspdlog-dev)
need_library(pugixml pugixml.hpp libpugixml-dev)
need_library(uchardet uchardet/uchardet.h libuchardet-dev)
need_library(utf8proc utf8proc.h libutf8proc-dev)
need_library(yaml-cpp yaml-cpp/yaml.h libyaml-cpp-dev)
find_path(tomlplusplus_INCLUDE_DIR toml++/toml.h)
if(NOT tomlplusplus_INCLUDE_DIR)
  list(APPEND missing libtomlplusplus-dev)
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Libraries are missing. `./dev build` installs them on Debian and Ubuntu, as does:\n"
                      "  apt-get install ${missing}\n"
                      "For libraries in a folder of your own, set CMAKE_PREFIX_PATH.")
endif()

# Debian and Ubuntu ship no archive of fmt, and its header-only form is slow to compile in every file.
if(MESHPLAN_STANDALONE AND fmt_VERSION MATCHES "^9\\.")
  add_library(meshplan_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt9.cpp)
  target_include_directories(meshplan_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  add_library(meshplan_fmt INTERFACE)
  target_link_libraries(meshplan_fmt INTERFACE fmt::fmt$<$<BOOL:${MESHPLAN_STANDALONE}>:-header-only>)
endif()

# One file includes spdlog, so its headers serve.
add_library(meshplan_spdlog INTERFACE)
target_include_directories(meshplan_spdlog SYSTEM INTERFACE
                           $<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(meshplan_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)

if(MESHPLAN_STANDALONE)
  set(standalone_options -static-libstdc++ -static-libgcc)
endif()
