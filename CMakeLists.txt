cmake_minimum_required(VERSION 3.25)
if(SKBUILD)
  include(src/python/toolchain.cmake)
elseif(MESHPLAN_WEB_SITE)
  include(src/web/toolchain.cmake)
endif()
project(meshplan VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Plans and simulates the training and serving of large models on NVIDIA clusters")

option(MESHPLAN_PROBE "Build plan-probe where there is a CUDA compiler" ON)
option(MESHPLAN_TESTS "Build the tests where doctest is installed" ${PROJECT_IS_TOP_LEVEL})
option(MESHPLAN_WERROR "Treat warnings as errors" OFF)
option(MESHPLAN_STANDALONE "Link plan so that it needs only the C library" ON)
option(MESHPLAN_FUZZ "Build the libFuzzer program (needs clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# A module compiles several times faster as one file, unless a compiler cache already has most of its files.
if(NOT DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
                    $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${MESHPLAN_WERROR}>>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)  # false alarms in std::string: GCC bug 105329
endif()
add_compile_definitions(MESHPLAN_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
if(MESHPLAN_WEB_SITE)
  include(src/web/libraries.cmake)
endif()
include(src/cmake/dependencies.cmake)
include(src/cmake/modules.cmake)

foreach(module IN LISTS MESHPLAN_MODULES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${${module}_FOLDER}/*.cpp)
  if(sources)
    list(TRANSFORM ${module}_USES PREPEND meshplan_ OUTPUT_VARIABLE used)
    add_library(meshplan_${module} STATIC ${sources})
    target_include_directories(meshplan_${module} PUBLIC include src)
    target_link_libraries(meshplan_${module} PUBLIC ${used} meshplan_fmt Threads::Threads
                          PRIVATE ${${module}_LIBRARIES} nlohmann_json::nlohmann_json)
    list(APPEND libraries meshplan_${module})
    list(APPEND objects $<TARGET_OBJECTS:meshplan_${module}>)
  endif()
endforeach()
target_include_directories(meshplan_io SYSTEM PRIVATE ${tomlplusplus_INCLUDE_DIR})

file(GLOB descriptors CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} hardware/*.yaml hardware/gpus/*.yaml
     hardware/links/*.yaml hardware/clusters/*.yaml hardware/stacks/*.yaml hardware/engines/*.yaml
     models/*.yaml models/families/*.yaml)
set(embedded ${PROJECT_BINARY_DIR}/embedded_files.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${descriptors}" -DOUTPUT=${embedded} -P src/cmake/embed.cmake
  DEPENDS ${descriptors} src/cmake/embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Embedding the built-in descriptors"
  VERBATIM)

# They are also parsed here, except for the families, which use aliases, and where no built program can run.
set(recorded ${PROJECT_BINARY_DIR}/embedded_files_recorded.cpp)
if(CMAKE_CROSSCOMPILING)
  file(CONFIGURE OUTPUT ${recorded} CONTENT "#include \"io/documents/recorded_yaml.hpp\"
std::string_view meshplan::recorded_events(std::string_view) { return {}; }\n")
else()
  add_executable(record_yaml src/cmake/record_yaml.cpp)
  target_link_libraries(record_yaml PRIVATE meshplan_yaml-cpp)
  target_link_options(record_yaml PRIVATE ${standalone_options})
  list(FILTER descriptors EXCLUDE REGEX /families/)
  add_custom_command(OUTPUT ${recorded} COMMAND record_yaml ${recorded} ${descriptors}
                     DEPENDS record_yaml ${descriptors} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                     COMMENT "Parsing the built-in descriptors" VERBATIM)
endif()
set_source_files_properties(${embedded} ${recorded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(meshplan_io PRIVATE ${embedded} ${recorded})

# Other programs get the modules as one library.
add_library(meshplan STATIC ${objects})
add_library(meshplan::meshplan ALIAS meshplan)
set_target_properties(meshplan PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES OFF)
target_compile_features(meshplan PUBLIC cxx_std_20)
target_link_libraries(meshplan PUBLIC "$<BUILD_INTERFACE:${libraries}>")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(plan ${sources})
target_link_libraries(plan PRIVATE ${libraries} CLI11::CLI11 meshplan_spdlog)
target_link_options(plan PRIVATE ${standalone_options})

# Each of these compiles a whole library from its headers, which a change elsewhere should not repeat.
set_source_files_properties(src/calibrate/least_squares.cpp src/cli/log.cpp src/io/documents/toml.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(MESHPLAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MESHPLAN_PROBE AND EXISTS ${PROJECT_SOURCE_DIR}/src/probe/CMakeLists.txt)
  add_subdirectory(src/probe)
endif()
if(SKBUILD)
  add_subdirectory(src/python)
elseif(MESHPLAN_WEB_SITE)
  add_subdirectory(src/web)
elseif(PROJECT_IS_TOP_LEVEL)
  include(src/cmake/packaging.cmake)
endif()
