// Operations on real vectors; simd.hpp says what each computes. Included once for each target.
#if defined(ANTIPHASE_VECTOR_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANTIPHASE_VECTOR_OPS_INL
#undef ANTIPHASE_VECTOR_OPS_INL
#else
#define ANTIPHASE_VECTOR_OPS_INL
#endif

#include <hwy/highway.h>

#include "simd/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace antiphase::kernel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, kMaxLanes>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr Index kLanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vec<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}

// Rows·Width independent sums hide the latency of the multiply-add.
template <int Rows, int Width, class T>
HWY_INLINE void dot_tile(T* out, const T* rows, Index stride, const T* x, Index n) {
  Vec<T> sums[Rows][Width];
  for (auto& row : sums) {
    for (auto& sum : row) sum = hn::Zero(Tag<T>());
  }
  const auto add = [&](int slot, Index i) HWY_ATTR {
    const auto shared = load(x + i);
    for (int r = 0; r < Rows; ++r) {
      sums[r][slot] = hn::MulAdd(load(rows + r * stride + i), shared, sums[r][slot]);
    }
  };
  Index i = 0;
  for (; i + Width * kLanes<T> <= n; i += Width * kLanes<T>) {
    for (int slot = 0; slot < Width; ++slot) add(slot, i + slot * kLanes<T>);
  }
  for (; i < n; i += kLanes<T>) add(0, i);
  for (int r = 0; r < Rows; ++r) {
    for (int slot = 1; slot < Width; ++slot) sums[r][0] = hn::Add(sums[r][0], sums[r][slot]);
    out[r] = hn::ReduceSum(Tag<T>(), sums[r][0]);
  }
}

template <class T>
void dots(T* out, const T* rows, Index stride, Index count, const T* x, Index n) {
  Index r = 0;
  for (; r + 4 <= count; r += 4) dot_tile<4, 2>(out + r, rows + r * stride, stride, x, n);
  for (; r < count; ++r) dot_tile<1, 4>(out + r, rows + r * stride, stride, x, n);
}

// Width vectors of `out` stay in registers while all rows pass. Returns where it stopped.
template <int Width, class T>
HWY_INLINE Index add_scaled_tiles(T* out, const T* rows, Index stride, Index count, const T* gains,
                                  Index i, Index n) {
  for (; i + Width * kLanes<T> <= n; i += Width * kLanes<T>) {
    Vec<T> sums[Width];
    for (int v = 0; v < Width; ++v) sums[v] = load(out + i + v * kLanes<T>);
    for (Index r = 0; r < count; ++r) {
      const auto gain = hn::Set(Tag<T>(), gains[r]);
      const T* row = rows + r * stride + i;
      for (int v = 0; v < Width; ++v)
        sums[v] = hn::MulAdd(gain, load(row + v * kLanes<T>), sums[v]);
    }
    for (int v = 0; v < Width; ++v) store(sums[v], out + i + v * kLanes<T>);
  }
  return i;
}

template <class T>
void add_scaled(T* out, const T* rows, Index stride, Index count, const T* gains, Index n) {
  Index i = add_scaled_tiles<8>(out, rows, stride, count, gains, 0, n);
  i = add_scaled_tiles<4>(out, rows, stride, count, gains, i, n);
  add_scaled_tiles<1>(out, rows, stride, count, gains, i, n);
}

template <class T>
void add_squares(T* out, const T* x, Index n) {
  for (Index i = 0; i < n; i += kLanes<T>) {
    const auto value = load(x + i);
    store(hn::MulAdd(value, value, load(out + i)), out + i);
  }
}

// The leak joins x before it meets `out`: on its own, a tiny one would round away.
template <class T>
void add_leaking(T* out, const T* x, T leak, Index n) {
  const auto rate = hn::Set(Tag<T>(), leak);
  for (Index i = 0; i < n; i += kLanes<T>) {
    const auto value = load(out + i);
    store(hn::Add(value, hn::NegMulAdd(rate, value, load(x + i))), out + i);
  }
}

}  // namespace antiphase::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
