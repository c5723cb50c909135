add_library(antiphase_kernel
  core/options.cpp
  core/source.cpp
  core/text.cpp
  core/types.cpp
  kernel/convolver.cpp
  kernel/denormals.cpp
  kernel/fft.cpp
  kernel/fxlms.cpp
  kernel/normalizer.cpp
  kernel/partitioned.cpp
  kernel/simd.cpp
  kernel/sliding_correlation.cpp)
add_library(antiphase::kernel ALIAS antiphase_kernel)
target_include_directories(antiphase_kernel PUBLIC ../include PRIVATE .)
target_compile_features(antiphase_kernel PUBLIC cxx_std_20)
target_link_libraries(antiphase_kernel PUBLIC fmt::fmt hwy::hwy Threads::Threads)
# Left out: targets that add nothing for real floats, and those with no fixed vector width.
target_compile_definitions(antiphase_kernel PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16|HWY_ALL_SVE)")
