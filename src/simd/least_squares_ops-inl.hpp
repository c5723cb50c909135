// Steps of RLS and of the Kalman filter; simd.hpp says what each computes. Included once for each
// target.
#if defined(ANTIPHASE_LEAST_SQUARES_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANTIPHASE_LEAST_SQUARES_OPS_INL
#undef ANTIPHASE_LEAST_SQUARES_OPS_INL
#else
#define ANTIPHASE_LEAST_SQUARES_OPS_INL
#endif

#include "simd/spectrum_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace antiphase::kernel::HWY_NAMESPACE {

// Each entry left of the diagonal block serves its row, and by symmetry its column.
template <class T>
void downdate_and_apply(T* p, const T* u, const T* d, const T* x, T* z, Index n) {
  constexpr int kRows = 4;
  const hn::CappedTag<T, kTriangleStep> tag;
  const auto at = [&](const T* from) HWY_ATTR { return hn::LoadU(tag, from); };
  for (Index row = 0; row < n; row += kRows) {
    const Index left = row / kTriangleStep * kTriangleStep, length = left + kTriangleStep;
    hn::Vec<decltype(tag)> sums[kRows], u_row[kRows], d_row[kRows], x_row[kRows];
    for (int r = 0; r < kRows; ++r) {
      sums[r] = hn::Zero(tag);
      u_row[r] = hn::Set(tag, u[row + r]);
      d_row[r] = hn::Set(tag, d[row + r]);
      x_row[r] = hn::Set(tag, x[row + r]);
    }
    for (Index i = 0; i < length; i += static_cast<Index>(hn::MaxLanes(tag))) {
      const auto u_i = at(u + i), d_i = at(d + i), x_i = at(x + i);
      auto column = hn::Zero(tag);
      for (int r = 0; r < kRows; ++r) {
        const auto entry =
            hn::Mul(hn::NegMulAdd(u_row[r], u_i, at(p + r * length + i)), hn::Mul(d_row[r], d_i));
        hn::StoreU(entry, tag, p + r * length + i);
        sums[r] = hn::MulAdd(entry, x_i, sums[r]);
        column = hn::MulAdd(entry, x_row[r], column);
      }
      if (i < left) hn::StoreU(hn::Add(at(z + i), column), tag, z + i);
    }
    for (int r = 0; r < kRows; ++r) z[row + r] = hn::ReduceSum(tag, sums[r]);
    p += kRows * length;
  }
}

template <class T>
HWY_INLINE Complex<T> entry(const T* values, Index i) {
  return Complex<T>::from(values + 2 * kMaxLanes * i, kMaxLanes);
}

template <class T>
HWY_INLINE void set_entry(T* values, Index i, Complex<T> value) {
  value.to(values + 2 * kMaxLanes * i, kMaxLanes);
}

template <class T>
void kalman_predict(const KalmanBins<T>& bins, T* echo) {
  for (Index lane = 0; lane < kMaxLanes; lane += kLanes<T>) {
    Complex<T> sum{hn::Zero(Tag<T>()), hn::Zero(Tag<T>())};
    for (Index i = 0; i < bins.unknowns; ++i)
      sum = sum.plus(entry(bins.weights + lane, i).times(entry(bins.regressor + lane, i)));
    set_entry(echo + lane, 0, sum);
  }
}

// P −= uuᴴ and z += P·x̄ for the entries off the diagonal, in one pass.
template <class T, class Size>
HWY_INLINE void apply_lower(T* HWY_RESTRICT p, const T* HWY_RESTRICT u, const T* HWY_RESTRICT x,
                            T* HWY_RESTRICT z, Size n) {
  HWY_UNROLL(4)
  for (Index i = 1; i < n; ++i) {
    const Complex<T> u_i = entry(u, i), x_i = entry(x, i);
    // Four sums, so that each has one multiply-add an entry.
    Complex<T> by_real = entry(z, i), by_imaginary{hn::Zero(Tag<T>()), hn::Zero(Tag<T>())};
    HWY_UNROLL(3)
    for (Index j = 0; j < i; ++j, p += 2 * kMaxLanes) {
      const Complex<T> u_j = entry(u, j), x_j = entry(x, j), z_j = entry(z, j), old = entry(p, 0);
      const Complex<T> now{hn::NegMulAdd(u_i.im, u_j.im, hn::NegMulAdd(u_i.re, u_j.re, old.re)),
                           hn::MulAdd(u_i.re, u_j.im, hn::NegMulAdd(u_i.im, u_j.re, old.im))};
      set_entry(p, 0, now);
      by_real = {hn::MulAdd(now.re, x_j.re, by_real.re), hn::MulAdd(now.im, x_j.re, by_real.im)};
      by_imaginary = {hn::MulAdd(now.re, x_j.im, by_imaginary.re),
                      hn::MulAdd(now.im, x_j.im, by_imaginary.im)};
      set_entry<T>(z, j,
                   {hn::NegMulAdd(now.im, x_i.im, hn::MulAdd(now.re, x_i.re, z_j.re)),
                    hn::NegMulAdd(now.im, x_i.re, hn::NegMulAdd(now.re, x_i.im, z_j.im))});
    }
    set_entry(z, i, by_real.minus_i(by_imaginary));
  }
}

template <class T>
void kalman_update(KalmanBins<T> bins, const T* error, const T* noise, T growth, T kept) {
  const Tag<T> tag;
  const auto power = [](Complex<T> value) HWY_ATTR {
    return hn::MulAdd(value.re, value.re, hn::Mul(value.im, value.im));
  };
  const Index n = bins.unknowns;
  for (Index lane = 0; lane < kMaxLanes; lane += kLanes<T>) {
    const T* x = bins.regressor + lane;
    T *h = bins.weights + lane, *variances = bins.variances + lane, *z = bins.scratch + lane;
    for (Index i = 0; i < n; ++i) {
      const auto variance = hn::Add(
          hn::MulAdd(hn::Set(tag, growth), power(entry(h, i)), load(variances + i * kMaxLanes)),
          hn::Set(tag, bins.prior[i]));
      store(variance, variances + i * kMaxLanes);
      set_entry(z, i, Complex<T>{entry(x, i).re, hn::Neg(entry(x, i).im)}.scaled(variance));
    }
    T* lower = bins.lower + lane;
    for (Index end = n; end > 1 && bins.block > 1; end -= bins.block) {
      const Index size = std::min(bins.block, end), first = 2 * kMaxLanes * (end - size);
      const T* u = bins.gain + lane + first;
      // The usual size is a constant, so that its loops unroll.
      if (size == kKalmanBlockFrames) {
        apply_lower(lower, u, x + first, z + first,
                    std::integral_constant<Index, kKalmanBlockFrames>());
      } else {
        apply_lower(lower, u, x + first, z + first, size);
      }
      lower += size * (size - 1) * kMaxLanes;
    }

    auto spread = hn::Zero(tag);
    for (Index i = 0; i < n; ++i) spread = hn::Add(spread, entry(z, i).times(entry(x, i)).re);
    const auto scale =
        hn::Div(hn::Set(tag, 1), hn::Sqrt(hn::Add(hn::ZeroIfNegative(spread), load(noise + lane))));
    const Complex<T> scaled_error = entry(error + lane, 0).scaled(scale);
    for (Index i = 0; i < n; ++i) {
      const Complex<T> u = entry(z, i).scaled(scale);
      set_entry(bins.gain + lane, i, u);
      set_entry(h, i, entry(h, i).plus(u.times(scaled_error)).scaled(hn::Set(tag, kept)));
      store(hn::ZeroIfNegative(hn::Sub(load(variances + i * kMaxLanes), power(u))),
            variances + i * kMaxLanes);
    }
  }
}

}  // namespace antiphase::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
