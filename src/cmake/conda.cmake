# The wheel and the web page are built with compilers and libraries from conda-forge, so that they do not depend on
# what the building machine has. Python_EXECUTABLE must have py-rattler.
set(MESHPLAN_TOOLS ${CMAKE_BINARY_DIR}/tools CACHE PATH "Where packages from conda-forge are installed")

# conda_tools(NAME SPEC...) installs packages in ${MESHPLAN_TOOLS}/NAME.
function(conda_tools name)
  execute_process(COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/conda_tools.py
                          ${MESHPLAN_TOOLS}/${name} ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Could not install packages from conda-forge. MESHPLAN_CONDA_CHANNEL can name a mirror of it.")
  endif()
endfunction()

conda_tools(libraries cli11=2.3 eigen=3.4 fast_float=8 fmt=9.1 libutf8proc=2.11 nlohmann_json=3.12 pugixml=1.15
            spdlog=1.10 tomlplusplus=3.3 uchardet=0.0.8 yaml-cpp-static=0.8)
list(PREPEND CMAKE_PREFIX_PATH ${MESHPLAN_TOOLS}/libraries)
