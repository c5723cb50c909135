add_executable(antiphase_cli antiphase/audio_tool.cpp antiphase/cancel_pairs.cpp
  antiphase/cancel_stream.cpp antiphase/list.cpp antiphase/main.cpp antiphase/run_plan.cpp
  antiphase/shipped.cpp antiphase/terminal.cpp)
set_target_properties(antiphase_cli PROPERTIES OUTPUT_NAME antiphase)
target_compile_definitions(antiphase_cli PRIVATE ANTIPHASE_VERSION="${PROJECT_VERSION}")
target_link_libraries(antiphase_cli PRIVATE antiphase::antiphase CLI11::CLI11)

# As in an installation, the experiments are in ../share from the program.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/antiphase)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data/experiments ${PROJECT_BINARY_DIR}/share/antiphase/experiments SYMBOLIC)

if(ANTIPHASE_BUILD_TESTS)
  find_package(benchmark REQUIRED)
  # Only for the linters, which need their flags. scripts/package-check builds them as a user does.
  file(GLOB examples ../examples/*.cpp)
  add_library(antiphase_examples OBJECT EXCLUDE_FROM_ALL ${examples})
  target_link_libraries(antiphase_examples PRIVATE antiphase::antiphase)

  add_executable(empty_libtorch bench/empty_libtorch.cpp)
  target_link_libraries(empty_libtorch PRIVATE torch)

  add_executable(antiphase_bench
    bench/autograd_floor.cpp bench/cancellers.cpp bench/commands.cpp bench/compiled_step.cpp
    bench/components.cpp bench/gpu.cpp
    bench/main.cpp bench/noise_control.cpp bench/problems.cpp bench/processes.cpp bench/textbook_loop.cpp)
  set_source_files_properties(bench/textbook_loop.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
  target_include_directories(antiphase_bench PRIVATE ../tests)
  target_compile_definitions(antiphase_bench PRIVATE
    ANTIPHASE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
    ANTIPHASE_PEERS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/bench")
  target_link_libraries(antiphase_bench PRIVATE antiphase::antiphase benchmark::benchmark ${CMAKE_DL_LIBS})
  add_dependencies(antiphase_bench antiphase_cli empty_libtorch)
endif()
