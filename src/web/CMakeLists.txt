# The engine as WebAssembly, and the site that bundle.js makes of it in MESHPLAN_WEB_SITE.
foreach(library IN LISTS libraries)
  target_compile_options(${library} PRIVATE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/from_chars.hpp")
endforeach()

add_executable(engine engine.cpp)
target_link_libraries(engine PRIVATE meshplan_api embind)
# Above -O1 the link runs wasm-opt, and conda-forge's is older than its Emscripten needs.
target_link_options(engine PRIVATE -O1 -g0 -sMODULARIZE -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sENVIRONMENT=worker -sFILESYSTEM=0
                    -sDYNAMIC_EXECUTION=0 -sASSERTIONS=0 -sINCOMING_MODULE_JS_API=instantiateWasm)

add_custom_target(site COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js $<TARGET_FILE_DIR:engine> ${MESHPLAN_WEB_SITE}
                  DEPENDS engine COMMENT "Bundling the site")
