add_executable(antiphase_cli antiphase/identify.cpp antiphase/list.cpp antiphase/main.cpp antiphase/run_plan.cpp
  antiphase/terminal.cpp)
set_target_properties(antiphase_cli PROPERTIES OUTPUT_NAME antiphase)
target_compile_definitions(antiphase_cli PRIVATE ANTIPHASE_VERSION="${PROJECT_VERSION}")
target_link_libraries(antiphase_cli PRIVATE antiphase::antiphase CLI11::CLI11)

if(ANTIPHASE_BUILD_TESTS)
  find_package(benchmark REQUIRED)
  add_executable(antiphase_bench
    bench/autograd_floor.cpp bench/gpu.cpp bench/main.cpp bench/noise_control.cpp bench/studies.cpp
    bench/textbook_loop.cpp)
  set_source_files_properties(bench/textbook_loop.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
  target_link_libraries(antiphase_bench PRIVATE antiphase::antiphase benchmark::benchmark)
endif()
