find_package(GTest REQUIRED)
include(GoogleTest)

set(ANTIPHASE_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Public recordings; the tests that need them skip without them")

# Tests compile in half the time this way. The float64 loops that they call stay optimised.
function(add_test_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_options(${name} PRIVATE -O0)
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
  kernel/convolver_test.cpp
  kernel/fxlms_test.cpp)

# It replaces malloc, so it is a program of its own.
add_test_program(streaming_tests textbook kernel/streaming_test.cpp)

add_test_program(product_tests closed_loop
  cli/anc_command_test.cpp
  cli/cancel_command_test.cpp
  cli/identify_command_test.cpp
  cli/nothing_lost_test.cpp
  cli/one_answer_test.cpp
  cli/resume_command_test.cpp
  cli/stored_format_test.cpp
  cli/sweep_command_test.cpp
  docs/manual_test.cpp
  experiment/anc_recordings_test.cpp
  experiment/anc_test.cpp
  experiment/cancel_recordings_test.cpp
  experiment/cancel_test.cpp
  experiment/contract_test.cpp
  experiment/offsets_test.cpp
  experiment/online_modelling_test.cpp
  experiment/plan_test.cpp
  experiment/reference_levels_test.cpp
  experiment/rig_test.cpp
  experiment/stored_rates_test.cpp
  experiment/training_test.cpp
  experiment/validation_test.cpp
  io/audio_formats_test.cpp
  io/input_test.cpp
  io/mat_test.cpp
  io/paths_test.cpp
  io/table_test.cpp
  io/timing_test.cpp
  kernel/streaming_recordings_test.cpp
  losses/losses_test.cpp
  optim/cancellers_test.cpp
  optim/newton_test.cpp
  optim/step_range_test.cpp
  optim/uncertainty_test.cpp
  optim/units_test.cpp
  report/figures_test.cpp
  report/markup_test.cpp
  sim/alignment_test.cpp
  sim/engine_test.cpp
  sim/signals_test.cpp
  sim/wider_kernel_test.cpp)
precompile_headers(product_tests <gmock/gmock.h> <nlohmann/json.hpp>)

# These include LibTorch, so they are compiled as one file.
add_test_program(torch_tests closed_loop
  adapt/adaptive_filter_test.cpp
  losses/gradient_test.cpp
  models/anfis_test.cpp
  models/convolution_test.cpp
  models/subband_test.cpp)
if(NOT ANTIPHASE_SEPARATE_FILES)
  set_target_properties(torch_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# All that scripts/gpu-check runs. Without a GPU they use host threads and the meta device.
add_test_program(gpu_tests closed_loop
  gpu/autograd_device_test.cpp
  gpu/cuda_kernel_test.cpp
  gpu/device_choice_test.cpp)

# Only compiled here, so that it keeps up with the code. scripts/fuzz links it with libFuzzer.
add_library(parsers_fuzzer OBJECT fuzz/parsers_fuzzer.cpp)
target_link_libraries(parsers_fuzzer PRIVATE antiphase::kernel nlohmann_json::nlohmann_json)
