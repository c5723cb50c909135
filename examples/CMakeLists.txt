cmake_minimum_required(VERSION 3.25)
project(antiphase_examples LANGUAGES C CXX)

# From an installed package, or with -DANTIPHASE_GIT=URL from the sources.
if(ANTIPHASE_GIT)
  include(FetchContent)
  FetchContent_Declare(antiphase GIT_REPOSITORY ${ANTIPHASE_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(antiphase)
elseif(ANTIPHASE_KERNEL_ONLY)
  find_package(antiphase REQUIRED COMPONENTS kernel)
else()
  find_package(antiphase REQUIRED)
endif()

add_executable(streaming_canceller streaming_canceller.cpp)
target_link_libraries(streaming_canceller PRIVATE antiphase::kernel)

add_executable(cancel_echo cancel_echo.c)
target_link_libraries(cancel_echo PRIVATE antiphase::kernel)

if(NOT ANTIPHASE_KERNEL_ONLY)
  foreach(name own_controller own_optimizer noise_control registered_optimizer)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE antiphase::antiphase)
  endforeach()
endif()
