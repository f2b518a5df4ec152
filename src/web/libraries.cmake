# The libraries that are more than headers, compiled from their sources in MESHPLAN_WEB_SOURCES.
function(library_from_sources name include)
  file(GLOB folder ${MESHPLAN_WEB_SOURCES}/${name}-*)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB sources ${ARGN})
  add_library(meshplan_${name} STATIC ${sources})
  target_include_directories(meshplan_${name} SYSTEM PUBLIC ${folder}/${include})
  target_compile_options(meshplan_${name} PRIVATE -w)
endfunction()

enable_language(C)
library_from_sources(pugixml src src/pugixml.cpp)
library_from_sources(uchardet src src/*.cpp src/LangModels/*.cpp)
library_from_sources(utf8proc . utf8proc.c)
library_from_sources(yaml-cpp include src/*.cpp)
target_compile_definitions(meshplan_uchardet PRIVATE VERSION="")
set_target_properties(meshplan_uchardet PROPERTIES UNITY_BUILD OFF)

# Of the other packages only the headers are used, so it does not matter that they were built for 64 bits.
set(CMAKE_SIZEOF_VOID_P "")
