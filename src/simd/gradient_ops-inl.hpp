// The loop of `ShortLms`; simd.hpp says what it computes. Included once for each target.
#if defined(ANTIPHASE_GRADIENT_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANTIPHASE_GRADIENT_OPS_INL
#undef ANTIPHASE_GRADIENT_OPS_INL
#else
#define ANTIPHASE_GRADIENT_OPS_INL
#endif

#include "simd/scalar_rules.hpp"
#include "simd/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace antiphase::kernel::HWY_NAMESPACE {

// One pass takes the step of the last frame, and makes the output and the energy of this one.
template <bool Leaky, class T>
void run_lms_frames(const LmsRun<T> run, Index frames) {
  const Tag<T> tag;
  const auto padding = hn::FirstN(tag, run.padding);
  const auto leak = hn::Set(tag, run.leak);
  auto gain = hn::Zero(tag);
  auto first = load(run.weights);  // stays in a register, which shortens a short filter's loop
  for (Index t = 0; t <= frames; ++t) {
    const T* now = run.window + std::min(t, frames - 1) * run.window_step;
    const T* last = run.window + std::max<Index>(t - 1, 0) * run.window_step;
    const auto stepped = [&](Vec<T> w, Vec<T> x) HWY_ATTR {
      if (Leaky && t > 0) return hn::Add(w, hn::NegMulAdd(leak, w, hn::Mul(gain, x)));
      return hn::MulAdd(gain, x, w);
    };
    first = stepped(first, hn::IfThenZeroElse(padding, load(last)));
    const auto oldest = hn::IfThenZeroElse(padding, load(now));
    auto output = hn::Mul(first, oldest), energy = hn::Mul(oldest, oldest);
    for (Index i = kLanes<T>; i < run.width; i += kLanes<T>) {
      const auto w = stepped(load(run.weights + i), load(last + i)), x = load(now + i);
      store(w, run.weights + i);
      output = hn::MulAdd(w, x, output);
      energy = hn::MulAdd(x, x, energy);
    }
    if (t == frames) break;
    const T factor = run.eps < 0 ? 1 : normalizing_factor(hn::ReduceSum(tag, energy), run.eps);
    output = hn::SumOfLanes(tag, output);
    const auto error = hn::Sub(hn::Set(tag, run.error[t * run.signal_step]), output);
    gain = hn::Mul(error, hn::Set(tag, run.step * factor));
    run.output[t * run.signal_step] = hn::GetLane(output);
    run.error[t * run.signal_step] = hn::GetLane(error);
  }
  store(first, run.weights);
}

template <class T>
void run_lms(const LmsRun<T>& run, Index frames) {
  (run.leak > 0 ? run_lms_frames<true, T> : run_lms_frames<false, T>)(run, frames);
}

}  // namespace antiphase::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
