find_package(GTest REQUIRED)
include(GoogleTest)

set(ANTIPHASE_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Public recordings; the tests that need them skip without them")

# Tests compile in half the time this way. The float64 loops that they call stay optimised.
function(add_test_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_options(${name} PRIVATE -O0)
  set(listed_tests ${listed_tests} ${ARGN} PARENT_SCOPE)
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60)
endfunction()

add_library(textbook support/problem.cpp support/textbook.cpp support/textbook_cancellers.cpp)
target_include_directories(textbook PUBLIC .)
target_link_libraries(textbook PUBLIC antiphase::kernel GTest::gmock GTest::gtest_main)

add_library(closed_loop support/closed_loop.cpp)
target_link_libraries(closed_loop PUBLIC textbook antiphase::antiphase antiphase::sndfile
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(closed_loop PUBLIC
  ANTIPHASE_DATA_DIR="${ANTIPHASE_DATA_DIR}"
  ANTIPHASE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ANTIPHASE_COMPILER="${CMAKE_CXX_COMPILER}"
  ANTIPHASE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(closed_loop antiphase_cli)

# Links without LibTorch, which shows that the kernel does not need it.
add_test_program(kernel_tests textbook
  core/expression_test.cpp
  core/options_test.cpp
  echo/tracking_test.cpp
  kernel/convolver_test.cpp
  kernel/fxlms_test.cpp)

# It replaces malloc, so it is a program of its own.
add_test_program(streaming_tests textbook
  echo/real_time_test.cpp
  kernel/streaming_test.cpp
  support/allocations.cpp)

# These include LibTorch, so they are compiled as one file.
add_test_program(torch_tests closed_loop
  adapt/adaptive_filter_test.cpp
  compile/operations_test.cpp
  losses/gradient_test.cpp
  models/anfis_test.cpp
  models/convolution_test.cpp
  models/subband_test.cpp
  processors/own_components_test.cpp)
if(NOT ANTIPHASE_SEPARATE_FILES)
  set_target_properties(torch_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# It adds to the registry and sets LibTorch's threads, so it is a program of its own.
add_test_program(host_tests closed_loop session/host_program_test.cpp)

# All that scripts/gpu-check runs. Without a GPU they use host threads and the meta device.
add_test_program(gpu_tests closed_loop
  gpu/autograd_device_test.cpp
  gpu/cuda_kernel_test.cpp
  gpu/device_choice_test.cpp)

# Every other test.
file(GLOB_RECURSE other_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(REMOVE_ITEM other_tests ${listed_tests})
add_test_program(product_tests closed_loop ${other_tests})
precompile_headers(product_tests <gmock/gmock.h> <nlohmann/json.hpp>)

# Only compiled here, so that it keeps up with the code. scripts/fuzz links it with libFuzzer.
add_library(parsers_fuzzer OBJECT fuzz/parsers_fuzzer.cpp)
target_link_libraries(parsers_fuzzer PRIVATE antiphase::kernel nlohmann_json::nlohmann_json)
