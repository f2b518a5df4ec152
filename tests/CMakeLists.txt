file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
if(sources)
  add_executable(bench ${sources})
  add_dependencies(bench plan)
  target_include_directories(bench PRIVATE .)
  target_link_libraries(bench PRIVATE ${libraries} nlohmann_json::nlohmann_json)
  target_compile_definitions(bench PRIVATE MESHPLAN_PLAN="$<TARGET_FILE:plan>"
                                           MESHPLAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

file(GLOB sources CONFIGURE_DEPENDS refit/*.cpp)
add_executable(refit ${sources})
target_link_libraries(refit PRIVATE meshplan_calibrate)
target_compile_definitions(refit PRIVATE MESHPLAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(MESHPLAN_FUZZ)
  add_executable(fuzz fuzz/libfuzzer.cpp fuzz/targets.cpp)
  target_include_directories(fuzz PRIVATE .)
  target_link_libraries(fuzz PRIVATE ${libraries} -fsanitize=fuzzer)
endif()

find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(STATUS "No doctest: the tests are not built")
  return()
endif()

# Optimising the tests' own code takes longer than running it.
add_library(test_main OBJECT support/main.cpp)
target_include_directories(test_main PUBLIC .)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_options(test_main PUBLIC -O0)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           MESHPLAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(module IN LISTS MESHPLAN_MODULES ITEMS cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${module} ${sources})
  target_link_libraries(test_${module} PRIVATE test_main nlohmann_json::nlohmann_json)
  if(module STREQUAL cli)
    add_dependencies(test_cli plan)
    target_include_directories(test_cli PRIVATE ../include ../src)
    target_link_libraries(test_cli PRIVATE meshplan_fmt)
    target_compile_definitions(test_cli PRIVATE MESHPLAN_PLAN="$<TARGET_FILE:plan>")
  else()
    # Tests make their inputs with io's readers.
    target_link_libraries(test_${module} PRIVATE meshplan_${module} $<$<NOT:$<STREQUAL:${module},core>>:meshplan_io>)
  endif()
  add_test(NAME ${module} COMMAND test_${module})
endforeach()

add_executable(test_fuzz fuzz/replay_test.cpp fuzz/targets.cpp)
target_link_libraries(test_fuzz PRIVATE test_main ${libraries})
add_test(NAME fuzz_seeds COMMAND test_fuzz)

# A deprecated name is still a promise.
file(GLOB sources CONFIGURE_DEPENDS package/released/*.cpp)
add_executable(test_released ${sources})
target_link_libraries(test_released PRIVATE test_main ${libraries})
target_compile_options(test_released PRIVATE -Wno-deprecated-declarations)
add_test(NAME released COMMAND test_released)

# This links only if nothing in the engine calls a reader.
file(CONFIGURE OUTPUT engine_alone.cpp CONTENT "int main() {}\n")
add_executable(engine_alone ${CMAKE_CURRENT_BINARY_DIR}/engine_alone.cpp)
list(TRANSFORM MESHPLAN_ENGINE REPLACE ".+" "$<TARGET_OBJECTS:meshplan_\\0>" OUTPUT_VARIABLE engine)
target_link_libraries(engine_alone PRIVATE meshplan_fmt Threads::Threads)
target_sources(engine_alone PRIVATE ${engine})
add_test(NAME engine_alone COMMAND engine_alone)

set(check_layers -P ${PROJECT_SOURCE_DIR}/src/cmake/check_layers.cmake)
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} ${check_layers})
file(CONFIGURE OUTPUT tangled/src/search/up.cpp CONTENT [[
#include "meshplan/input/files.hpp"
#include "launch/export/draft.hpp"
std::ifstream file(path);
]])
add_test(NAME layers_catch_a_breach COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_BINARY_DIR}/tangled ${check_layers})
set_tests_properties(layers_catch_a_breach PROPERTIES PASS_REGULAR_EXPRESSION
                     "search may not include io.*search may not include launch.*reaches the disk")

add_test(NAME package
         COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/package
                 -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
                 -DSTANDALONE=${MESHPLAN_STANDALONE} -P ${CMAKE_CURRENT_SOURCE_DIR}/package/install_test.cmake)
