// Highway compiles this file once for each instruction set, and picks one at run time.
#include "simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

#include "simd/gradient_ops-inl.hpp"
#include "simd/least_squares_ops-inl.hpp"
#include "simd/spectrum_ops-inl.hpp"
#include "simd/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace antiphase::kernel::HWY_NAMESPACE {

template <class T>
Simd<T> operations() {
  return {.target = hwy::TargetName(HWY_TARGET),
          .lanes = kLanes<T>,
          .dots = dots<T>,
          .add_scaled = add_scaled<T>,
          .add_squares = add_squares<T>,
          .add_leaking = add_leaking<T>,
          .downdate_and_apply = downdate_and_apply<T>,
          .run_lms = run_lms<T>,
          .kalman_predict = kalman_predict<T>,
          .kalman_update = kalman_update<T>,
          .spectral_sum = spectral_sum<T>,
          .spectral_correlate = spectral_correlate<T>,
          .spectral_average = spectral_average<T>,
          .fft_pass = fft_pass<T>,
          .inverse_fft_pass = inverse_fft_pass<T>};
}

void float_operations(Simd<float>& table) { table = operations<float>(); }
void double_operations(Simd<double>& table) { table = operations<double>(); }

}  // namespace antiphase::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace antiphase::kernel {

HWY_EXPORT(float_operations);
HWY_EXPORT(double_operations);

template <>
Simd<float> simd() {
  Simd<float> table{};
  HWY_DYNAMIC_DISPATCH(float_operations)(table);
  return table;
}

template <>
Simd<double> simd() {
  Simd<double> table{};
  HWY_DYNAMIC_DISPATCH(double_operations)(table);
  return table;
}

}  // namespace antiphase::kernel
#endif
