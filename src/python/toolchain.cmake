# pip builds with a compiler for glibc 2.28, so the wheel runs on RHEL 8 wherever it was made. Python's headers come
# with it, since a cluster's own Python often lacks them.
if(NOT CMAKE_HOST_SYSTEM_NAME STREQUAL Linux)
  message(FATAL_ERROR "meshplan's wheel is for Linux. Its web page runs anywhere.")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/conda.cmake)

cmake_host_system_information(RESULT machine QUERY OS_PLATFORM)
string(REPLACE x86_64 64 platform linux-${machine})
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_python_version(), end='')"
                OUTPUT_VARIABLE python COMMAND_ERROR_IS_FATAL ANY)
conda_tools(gcc gxx_impl_${platform}=13 sysroot_${platform}=2.28 patchelf)
conda_tools(python${python} python=${python})

set(CMAKE_CXX_COMPILER ${MESHPLAN_TOOLS}/gcc/bin/${machine}-conda-linux-gnu-g++)
set(Python_INCLUDE_DIR ${MESHPLAN_TOOLS}/python${python}/include/python${python} CACHE PATH "" FORCE)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)
