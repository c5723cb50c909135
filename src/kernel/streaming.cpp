#include "antiphase/kernel/streaming.hpp"
#include <algorithm>
#include <cmath>
#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "dsp/denormals.hpp"
#include "kernel/fxlms.hpp"
#include "kernel/safeguards.hpp"

namespace antiphase::kernel {
namespace {

FxlmsOptions checked(const FxlmsOptions& options) {
  const FirMatrix& path = options.estimate;
  const auto require = [](const char* name, Index value, Index most) {
    if (value < 1 || value > most)
      refuse("The {} must number from 1 to {}, not {}.", name, most, value);
  };
  require("references", options.references, limits::kChannels);
  require("sources", path.inputs, limits::kChannels);
  require("microphones", path.outputs, limits::kChannels);
  require("taps", options.taps, limits::kTaps);
  require("taps of the estimate", path.taps, limits::kTaps);
  require("frames of a block", options.block, limits::kBlock);
  if (std::ssize(path.values) != path.outputs * path.inputs * path.taps ||
      !std::isfinite(energy(path.values)))
    refuse("The estimate must hold mics x sources x taps finite values.");
  for (const double rate : {options.step, options.l2, options.eps.value_or(0)}) {
    if (!std::isfinite(rate) || rate < 0)
      refuse("The step, l2 and eps must be finite and not negative, and one is {}.", rate);
  }
  if (std::holds_alternative<GradientAdaptiveStep>(options.rule) &&
      (!path.is_identity() || options.block > 1 || options.l2 > 0))
    refuse("A gradient-adaptive step takes no secondary path, block or leakage.");
  return options;
}

}  // namespace

template <class T>
class StreamingFilter<T>::State {
 public:
  explicit State(const FxlmsOptions& options)
      : references_(options.references),
        sources_(options.estimate.inputs),
        mics_(options.estimate.outputs),
        taps_(options.taps),
        block_(options.block),
        filter_(checked(options)),
        reference_gate_(references_),
        error_gate_(mics_),
        harm_watch_(options),
        x_(block_ * references_),
        y_(block_ * sources_),
        e_(block_ * mics_) {
    if (options.eps && block_ > 1) step_limit_.emplace(options);
  }

  bool process(std::span<const T> reference, std::span<T> output) noexcept {
    const Index frames = std::ssize(reference) / references_;
    if (std::ssize(reference) != frames * references_ || std::ssize(output) != frames * sources_ ||
        processed_ + frames > block_)
      return false;
    const FlushDenormals flush;
    T* x = x_.data() + processed_ * references_;
    reference_gate_.pass(reference, x);
    for (Index n = 0; n < frames;) {
      for (Index fed = filter_.feed(&x[n * references_], frames - n); fed > 0; --fed)
        filter_.process(&output[n++ * sources_]);
    }
    if (!std::ranges::all_of(output, [](T y) { return std::abs(y) <= kLargestSample; })) {
      filter_.scale_weights(0);
      std::ranges::fill(output, T{0});
    }
    std::ranges::copy(output, y_.data() + processed_ * sources_);
    processed_ += frames;
    return true;
  }

  bool adapt(std::span<const T> error) noexcept {
    const Index frames = std::ssize(error) / mics_;
    if (std::ssize(error) != frames * mics_ || adapted_ + frames > processed_) return false;
    const FlushDenormals flush;
    error_gate_.pass(error, e_.data() + adapted_ * mics_);
    adapted_ += frames;
    if (adapted_ == block_) end_block();
    return true;
  }

  FirMatrix weights() const { return filter_.weights(); }

  void set_weights(const FirMatrix& weights) {
    if (weights.outputs != sources_ || weights.inputs != references_ || weights.taps != taps_)
      refuse("The weights must be [source, reference, tap] = {}x{}x{}.", sources_, references_,
             taps_);
    filter_.set_weights(weights);
  }

 private:
  void end_block() {
    const double scale = harm_watch_.weight_scale(y_.data(), e_.data());
    if (step_limit_) {
      // The step is linear in the errors, so scaling them shortens it.
      const auto fraction = static_cast<T>(step_limit_->fraction(
          x_.data(), e_.data(), filter_.normalizing_factors(), filter_.step()));
      for (T& error : e_) error *= fraction;
    }
    for (Index n = 0; n < block_; ++n) filter_.adapt(&e_[n * mics_]);
    if (scale != 1) filter_.scale_weights(scale);
    adapted_ = processed_ = 0;
  }

  Index references_, sources_, mics_, taps_, block_;
  Index processed_ = 0, adapted_ = 0;  // frames of the current block
  Fxlms<T> filter_;
  SampleGate<T> reference_gate_, error_gate_;
  std::optional<BlockStepLimit<T>> step_limit_;
  HarmWatch<T> harm_watch_;
  Buffer<T> x_, y_, e_;  // the current block, as [time][channel]
};

template <class T>
StreamingFilter<T>::StreamingFilter(const FxlmsOptions& options)
    : state_(std::make_unique<State>(options)) {}
template <class T>
StreamingFilter<T>::StreamingFilter(const StreamingFilter& other)
    : state_(std::make_unique<State>(*other.state_)) {}
template <class T>
StreamingFilter<T>::StreamingFilter(StreamingFilter&&) noexcept = default;
template <class T>
StreamingFilter<T>& StreamingFilter<T>::operator=(StreamingFilter other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}
template <class T>
StreamingFilter<T>::~StreamingFilter() = default;

template <class T>
bool StreamingFilter<T>::process(std::span<const T> reference, std::span<T> output) noexcept {
  return state_->process(reference, output);
}

template <class T>
bool StreamingFilter<T>::adapt(std::span<const T> error) noexcept {
  return state_->adapt(error);
}

template <class T>
FirMatrix StreamingFilter<T>::weights() const {
  return state_->weights();
}

template <class T>
void StreamingFilter<T>::set_weights(const FirMatrix& weights) {
  state_->set_weights(weights);
}

template class StreamingFilter<float>;
template class StreamingFilter<double>;

}  // namespace antiphase::kernel
