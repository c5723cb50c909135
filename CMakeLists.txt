cmake_minimum_required(VERSION 3.25)
project(antiphase VERSION 0.2.0 LANGUAGES CXX)

option(ANTIPHASE_BUILD_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(ANTIPHASE_CUDA "Build the CUDA kernel; needs nvcc and a CUDA build of LibTorch" OFF)
option(ANTIPHASE_SEPARATE_FILES "No unity build or precompiled header, as linters need it" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

if(ANTIPHASE_CUDA)
  # LibTorch's package takes the architectures from here, and passes them to nvcc.
  set(TORCH_CUDA_ARCH_LIST "8.0;9.0+PTX" CACHE STRING "GPU architectures")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

find_package(Torch REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
# These three install no CMake package.
foreach(name sndfile soxr matio)
  find_path(${name}_INCLUDE_DIR ${name}.h REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(antiphase::${name} UNKNOWN IMPORTED)
  set_target_properties(antiphase::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endforeach()

add_subdirectory(src)
add_subdirectory(apps)
if(ANTIPHASE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
