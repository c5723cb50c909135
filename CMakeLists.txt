cmake_minimum_required(VERSION 3.25)
project(antiphase VERSION 0.3.0 LANGUAGES CXX)

option(ANTIPHASE_BUILD_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(ANTIPHASE_KERNEL_ONLY "Build only antiphase::kernel, which needs no LibTorch" OFF)
option(ANTIPHASE_CUDA "Build the CUDA kernel; needs nvcc and a CUDA build of LibTorch" OFF)
option(ANTIPHASE_SEPARATE_FILES "No unity build or precompiled header, as linters need it" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # for hosts that are plug-ins
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-semantic-interposition>")

if(ANTIPHASE_CUDA)
  # LibTorch's package takes the architectures from here, and passes them to nvcc.
  set(TORCH_CUDA_ARCH_LIST "7.5;8.0;9.0+PTX" CACHE STRING "GPU architectures")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

# Most of a file's compile time goes to library headers, so each target parses them only once.
function(precompile_headers target)
  if(NOT ANTIPHASE_SEPARATE_FILES)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map>
      <memory> <optional> <random> <span> <variant> <fmt/format.h> <fmt/ranges.h> ${ARGN})
  endif()
endfunction()

# Every source in these folders of src/ is built, so a new file needs no line in any list.
function(sources_in variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.cpp")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
add_subdirectory(src/kernel)

if(NOT ANTIPHASE_KERNEL_ONLY)
  find_package(Torch REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(tomlplusplus REQUIRED)
  find_package(nlohmann_json REQUIRED)
  include(cmake/plain_libraries.cmake)
  add_subdirectory(src)
  add_subdirectory(apps)
  if(ANTIPHASE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
