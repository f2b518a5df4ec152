# plan-probe needs the CUDA toolkit and nothing else, so it also builds by itself: cmake -S src/probe -B build
cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED PROJECT_NAME)
  file(STRINGS ../../CMakeLists.txt declaration REGEX "^project")
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${declaration}")
  project(plan-probe VERSION ${version} LANGUAGES CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  enable_testing()
endif()

# What needs no GPU is tested everywhere.
file(GLOB sources CONFIGURE_DEPENDS host/*.cpp)
add_library(probe_host STATIC ${sources})
target_include_directories(probe_host PUBLIC ..)
if(TARGET test_main)
  file(GLOB sources CONFIGURE_DEPENDS ../../tests/probe/*.cpp)
  add_executable(test_probe ${sources})
  target_link_libraries(test_probe PRIVATE test_main probe_host)
  add_test(NAME probe COMMAND test_probe)
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No CUDA compiler: plan-probe is not built")
  return()
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.5)
if(NOT TARGET CUDA::cublasLt)
  message(STATUS "plan-probe is not built: it needs CUDA 12.5 or later, with cuBLASLt")
  return()
endif()

# CMake 3.25 does not know that nvcc takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

# wgmma exists on sm_90a alone. The plain kernels run on every GPU that the toolkit knows.
add_library(probe_gemm OBJECT kernels/gemm_kernels.cu)
add_library(probe_support OBJECT kernels/support_kernels.cu)
set_target_properties(probe_gemm PROPERTIES CUDA_ARCHITECTURES 90a-real)
set_target_properties(probe_support PROPERTIES CUDA_ARCHITECTURES all-major)
foreach(kernels probe_gemm probe_support)
  target_include_directories(${kernels} PRIVATE ..)
  target_compile_options(${kernels} PRIVATE $<$<BOOL:${MESHPLAN_WERROR}>:--Werror=all-warnings>)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS commands/*.cpp gpu/*.cpp)
add_executable(plan-probe main.cpp ${sources})
target_compile_definitions(plan-probe PRIVATE MESHPLAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(plan-probe PRIVATE probe_host probe_gemm probe_support CUDA::cublasLt CUDA::cudart_static
                                         ${CMAKE_DL_LIBS})
# A copy needs only the C library and cuBLASLt, which may lie beside it.
set_target_properties(plan-probe PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
if(MESHPLAN_STANDALONE OR PROJECT_NAME STREQUAL plan-probe)
  target_link_options(plan-probe PRIVATE -static-libstdc++ -static-libgcc)
endif()
install(TARGETS plan-probe)

# cuDNN is loaded at run time, so only its headers matter here.
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS} DOC "The folder of cuDNN 9's headers")
if(CUDNN_INCLUDE_DIR)
  target_sources(plan-probe PRIVATE cudnn/attention.cpp cudnn/graph.cpp)
  target_include_directories(plan-probe SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
else()
  message(STATUS "No cuDNN 9 headers (CUDNN_INCLUDE_DIR): plan-probe will not measure attention")
  target_sources(plan-probe PRIVATE cudnn/absent.cpp)
endif()

# Exit code 3 says that there is no suitable GPU.
add_test(NAME probe_gpu_verify COMMAND plan-probe verify)
add_test(NAME probe_gpu_measure COMMAND plan-probe measure --quick --out ${CMAKE_CURRENT_BINARY_DIR}/quick.csv)
set_tests_properties(probe_gpu_verify probe_gpu_measure PROPERTIES SKIP_RETURN_CODE 3 RESOURCE_LOCK gpu)
