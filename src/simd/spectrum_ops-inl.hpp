// Operations on spectra; simd.hpp says what each computes. Included once for each target.
#if defined(ANTIPHASE_SPECTRUM_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANTIPHASE_SPECTRUM_OPS_INL
#undef ANTIPHASE_SPECTRUM_OPS_INL
#else
#define ANTIPHASE_SPECTRUM_OPS_INL
#endif

#include "simd/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace antiphase::kernel::HWY_NAMESPACE {

template <class T>
struct Complex {
  Vec<T> re, im;

  /// From real parts at `at`, with the imaginary parts `gap` further on.
  static HWY_INLINE Complex from(const T* at, Index gap) { return {load(at), load(at + gap)}; }
  HWY_INLINE void to(T* at, Index gap) const {
    store(re, at);
    store(im, at + gap);
  }
  HWY_INLINE Complex plus(Complex b) const { return {hn::Add(re, b.re), hn::Add(im, b.im)}; }
  HWY_INLINE Complex minus(Complex b) const { return {hn::Sub(re, b.re), hn::Sub(im, b.im)}; }
  HWY_INLINE Complex plus_i(Complex b) const { return {hn::Sub(re, b.im), hn::Add(im, b.re)}; }
  HWY_INLINE Complex minus_i(Complex b) const { return {hn::Add(re, b.im), hn::Sub(im, b.re)}; }
  HWY_INLINE Complex scaled(Vec<T> by) const { return {hn::Mul(re, by), hn::Mul(im, by)}; }
  HWY_INLINE Complex times(Complex b) const {
    return {hn::NegMulAdd(im, b.im, hn::Mul(re, b.re)), hn::MulAdd(im, b.re, hn::Mul(re, b.im))};
  }
  HWY_INLINE Complex times_conj(Complex b) const {
    return {hn::MulAdd(im, b.im, hn::Mul(re, b.re)), hn::NegMulAdd(re, b.im, hn::Mul(im, b.re))};
  }
  HWY_INLINE void add_product(Complex a, Complex b) {
    re = hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, re));
    im = hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, im));
  }
};

template <class T>
void spectral_sum(T* out, bool add, const T* a, const T* const* b, Index count, Index bins) {
  constexpr int kWidth = 4;
  const Complex<T> zero{hn::Zero(Tag<T>()), hn::Zero(Tag<T>())};
  for (Index i = 0; i < bins; i += kWidth * kLanes<T>) {
    Complex<T> sums[kWidth];
    for (int v = 0; v < kWidth; ++v) {
      sums[v] = add ? Complex<T>::from(out + i + v * kLanes<T>, bins) : zero;
    }
    for (Index r = 0; r < count; ++r) {
      for (int v = 0; v < kWidth; ++v) {
        const Index at = i + v * kLanes<T>;
        sums[v].add_product(Complex<T>::from(a + 2 * bins * r + at, bins),
                            Complex<T>::from(b[r] + at, bins));
      }
    }
    for (int v = 0; v < kWidth; ++v) sums[v].to(out + i + v * kLanes<T>, bins);
  }
}

template <class T>
void spectral_correlate(T* out, const T* a, const T* b, Index bins) {
  for (Index i = 0; i < bins; i += kLanes<T>) {
    Complex<T>::from(a + i, bins).times_conj(Complex<T>::from(b + i, bins)).to(out + i, bins);
  }
}

template <class T>
T spectral_average(T* out, T memory, const T* a, const T* b, Index bins) {
  const Tag<T> tag;
  auto energy = hn::Zero(tag);
  for (Index i = 0; i < bins; i += kLanes<T>) {
    const Complex<T> product =
        Complex<T>::from(a + i, bins).times_conj(Complex<T>::from(b + i, bins));
    const Complex<T> sum =
        Complex<T>::from(out + i, bins).scaled(hn::Set(tag, memory)).plus(product);
    sum.to(out + i, bins);
    energy = hn::Add(energy, hn::MulAdd(sum.re, sum.re, hn::Mul(sum.im, sum.im)));
  }
  return hn::ReduceSum(tag, energy);
}

// p[q] becomes Σᵣ p[r]·e^(2πi·qr/Radix), or the conjugate sum when Inverse.
template <bool Inverse, int Radix, class T>
HWY_INLINE void butterfly(Complex<T> (&p)[Radix]) {
  const auto even_sum = p[0].plus(p[Radix / 2]);
  const auto even_difference = p[0].minus(p[Radix / 2]);
  if constexpr (Radix == 2) {
    p[0] = even_sum;
    p[1] = even_difference;
  } else {
    const auto odd_sum = p[1].plus(p[3]);
    const auto odd_difference = p[1].minus(p[3]);
    p[0] = even_sum.plus(odd_sum);
    p[2] = even_sum.minus(odd_sum);
    p[Inverse ? 3 : 1] = even_difference.plus_i(odd_difference);
    p[Inverse ? 1 : 3] = even_difference.minus_i(odd_difference);
  }
}

template <int Radix, bool ByElement, class T>
void split_pass(const T* twiddles, const T* real, const T* imaginary, T* out, Index bins) {
  const Tag<T> tag;
  const Index part = bins / Radix;
  for (Index i = 0; i < part; i += kLanes<T>) {
    Complex<T> p[Radix];
    for (int q = 0; q < Radix; ++q) {
      p[q] = {load(real + q * part + i), load(imaginary + q * part + i)};
      if (q > 0) p[q] = p[q].times(Complex<T>::from(twiddles + 2 * part * (q - 1) + i, part));
    }
    butterfly<false>(p);
    T* to = out + Radix * i;
    if constexpr (!ByElement) {
      for (int q = 0; q < Radix; ++q) p[q].to(to + q * kLanes<T>, bins);
    } else if constexpr (Radix == 2) {
      hn::StoreInterleaved2(p[0].re, p[1].re, tag, to);
      hn::StoreInterleaved2(p[0].im, p[1].im, tag, to + bins);
    } else {
      hn::StoreInterleaved4(p[0].re, p[1].re, p[2].re, p[3].re, tag, to);
      hn::StoreInterleaved4(p[0].im, p[1].im, p[2].im, p[3].im, tag, to + bins);
    }
  }
}

template <int Radix, bool ByElement, class T>
void join_pass(const T* twiddles, const T* in, T* out, Index bins) {
  const Tag<T> tag;
  const Index part = bins / Radix;
  const auto scale = hn::Set(tag, T{1} / Radix);
  for (Index i = 0; i < part; i += kLanes<T>) {
    Complex<T> p[Radix];
    const T* from = in + Radix * i;
    if constexpr (!ByElement) {
      for (int q = 0; q < Radix; ++q) p[q] = Complex<T>::from(from + q * kLanes<T>, bins);
    } else if constexpr (Radix == 2) {
      hn::LoadInterleaved2(tag, from, p[0].re, p[1].re);
      hn::LoadInterleaved2(tag, from + bins, p[0].im, p[1].im);
    } else {
      hn::LoadInterleaved4(tag, from, p[0].re, p[1].re, p[2].re, p[3].re);
      hn::LoadInterleaved4(tag, from + bins, p[0].im, p[1].im, p[2].im, p[3].im);
    }
    butterfly<true>(p);
    for (int q = 0; q < Radix; ++q) {
      if (q > 0) p[q] = p[q].times_conj(Complex<T>::from(twiddles + 2 * part * (q - 1) + i, part));
      p[q].scaled(scale).to(out + q * part + i, bins);
    }
  }
}

template <class T>
void fft_pass(const FftPass<T>& pass, const T* real, const T* imaginary, T* out, Index bins) {
  const auto run = pass.radix == 2   ? split_pass<2, true, T>
                   : pass.by_element ? split_pass<4, true, T>
                                     : split_pass<4, false, T>;
  run(pass.twiddles.data(), real, imaginary, out, bins);
}

template <class T>
void inverse_fft_pass(const FftPass<T>& pass, const T* in, T* out, Index bins) {
  const auto run = pass.radix == 2   ? join_pass<2, true, T>
                   : pass.by_element ? join_pass<4, true, T>
                                     : join_pass<4, false, T>;
  run(pass.twiddles.data(), in, out, bins);
}

}  // namespace antiphase::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
