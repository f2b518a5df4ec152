# Emscripten, for `./dev web`.
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/conda.cmake)
conda_tools(web emscripten=4.0.9 esbuild)
set(CMAKE_TOOLCHAIN_FILE ${MESHPLAN_TOOLS}/web/lib/emscripten-4.0.9/cmake/Modules/Platform/Emscripten.cmake)
list(APPEND CMAKE_FIND_ROOT_PATH ${MESHPLAN_TOOLS}/libraries)

# std::jthread is still experimental in this libc++. The page asks for one thread, so none is started.
add_compile_options(-fwasm-exceptions -fexperimental-library)
add_link_options(-fwasm-exceptions)
