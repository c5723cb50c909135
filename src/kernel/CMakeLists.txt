# All that needs no LibTorch and reads no files.
sources_in(sources core dsp echo kernel simd)
add_library(antiphase_kernel ${sources})
precompile_headers(antiphase_kernel)
# Without these promises, no loop with a square root or a choice in it is vectorised.
sources_in(echo_sources echo)
set_source_files_properties(${echo_sources} PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
add_library(antiphase::kernel ALIAS antiphase_kernel)
set_target_properties(antiphase_kernel PROPERTIES EXPORT_NAME kernel)
target_include_directories(antiphase_kernel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(antiphase_kernel PUBLIC cxx_std_20)
target_link_libraries(antiphase_kernel PUBLIC fmt::fmt hwy::hwy Threads::Threads)
# Left out: targets that add nothing for real floats, and those with no fixed vector width.
target_compile_definitions(antiphase_kernel PUBLIC
  "$<BUILD_INTERFACE:HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16|HWY_ALL_SVE)>")
