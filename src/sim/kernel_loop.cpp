#include "antiphase/sim/kernel_loop.hpp"

#include <algorithm>

#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/core/saturation.hpp"

namespace antiphase {

template <class T>
KernelLoop<T>::Route::Route(const Link& link)
    : filter_(link.paths),
      change_at_(link.change_at),
      saturation_(link.saturation),
      emitted_(link.paths.inputs),
      unused_(link.paths.outputs) {
  if (link.later) later_.emplace(*link.later);
}

template <class T>
void KernelLoop<T>::Route::process(const T* output, Index time, T* heard) {
  if (saturation_) {
    for (size_t k = 0; k < emitted_.size(); ++k) emitted_[k] = saturated(output[k], saturation_);
    output = emitted_.data();
  }
  const bool changed = later_ && time >= change_at_;
  if (!changed) filter_.process(output, heard);
  if (later_) later_->process(output, changed ? heard : unused_.data());
}

template <class T>
KernelLoop<T>::KernelLoop(const FilterSpec& spec, const Scene& scene, double step, bool frozen)
    : filter_(make_kernel_filter<T>(spec, step, frozen)),
      direct_(scene.is_direct() && !spec.weighting && spec.mic_weights.empty() && !frozen &&
              spec.loss.name() == "squared"),
      speakers_(scene.speakers()),
      returns_(scene.returns.begin(), scene.returns.end()),
      slope_(frozen ? LossSlope() : slope_of_loss(spec)),
      slopes_(spec.mics()),
      mic_weights_(spec.mic_weights.begin(), spec.mic_weights.end()),
      weighted_(spec.mics()),
      returned_(spec.references),
      share_(spec.references),
      history_(spec, scene) {
  for (Index m = 0; spec.weighting && m < spec.mics(); ++m)
    weightings_.emplace_back(*spec.weighting);
}

// In a closed loop a frame of the references is known only once the last output has played.
template <class T>
template <class Stretch>
void KernelLoop<T>::for_each_stretch(const Signal& x, bool looped, const Stretch& stretch) {
  reference_.assign(x.values.begin(), x.values.end());
  for (Index n = 0; n < x.frames;) {
    T* frame = &reference_[n * x.channels];
    for (Index j = 0; looped && j < x.channels; ++j) frame[j] += returned_[j];
    const Index fed = filter_->feed(frame, looped ? 1 : x.frames - n);
    stretch(n, n + fed);
    n += fed;
  }
  filter_->finish();
}

template <class T>
void KernelLoop<T>::play(const T* output, T* heard) {
  speakers_.process(output, time_, heard);
  if (!returns_.empty()) std::ranges::fill(returned_, T{0});
  for (Route& route : returns_) {
    route.process(output, time_, share_.data());
    std::ranges::transform(returned_, share_, returned_.begin(), std::plus());
  }
  ++time_;
}

// What the filter learns from: the slope of the loss at the weighted errors.
template <class T>
const T* KernelLoop<T>::weighted(const T* error) {
  if (weightings_.empty() && mic_weights_.empty() && !slope_) return error;
  std::copy_n(error, weighted_.size(), weighted_.begin());
  for (size_t m = 0; m < weightings_.size(); ++m) weightings_[m].process(&error[m], &weighted_[m]);
  if (slope_) {
    std::ranges::copy(weighted_, slopes_.begin());
    slope_(slopes_);
    std::ranges::copy(slopes_, weighted_.begin());
  }
  for (size_t m = 0; m < mic_weights_.size(); ++m) weighted_[m] *= mic_weights_[m];
  return weighted_.data();
}

template <class T>
void KernelLoop<T>::advance(const Chunk& chunk, Index n) {
  const Signal& d = chunk.disturbance;
  T* y = &output_[n * history_.outputs.channels];
  T* e = &error_[n * d.channels];
  filter_->process(y);
  for (Index k = 0; k < chunk.probe.channels; ++k) y[k] += static_cast<T>(chunk.probe(n, k));
  if (!direct_) play(y, e);
  const T* heard = direct_ ? y : e;
  for (Index m = 0; m < d.channels; ++m) e[m] = static_cast<T>(d(n, m)) - heard[m];
  filter_->adapt(weighted(e));
}

template <class T>
Response KernelLoop<T>::process(const Chunk& chunk) {
  const Signal& d = chunk.disturbance;
  output_.resize(d.frames * history_.outputs.channels);
  error_.assign(d.values.begin(), d.values.end());
  for_each_stretch(chunk.reference, !returns_.empty(), [&](Index first, Index last) {
    if (direct_ && chunk.probe.channels == 0 &&
        filter_->cancel(&error_[first * d.channels], &output_[first * d.channels], last - first))
      return;
    for (Index n = first; n < last; ++n) advance(chunk, n);
  });
  Response response{Signal(d.frames, d.channels), Signal(d.frames, history_.outputs.channels)};
  std::ranges::copy(error_, response.error.row(0));
  std::ranges::copy(output_, response.output.row(0));
  Signal heard(std::min(d.frames, history_.references.frames), history_.references.channels);
  std::ranges::copy(std::span(reference_).last(heard.values.size()), heard.row(0));
  history_.push(heard, response);
  return response;
}

template <class T>
void KernelLoop<T>::save(const std::string& prefix, Snapshot& snapshot) const {
  const std::vector<double> memory = filter_->memory();
  snapshot.learnt[prefix + "weights"] = weights().array();
  snapshot.learnt[prefix + "memory"] = {{std::ssize(memory)}, memory};
  history_.save(prefix, snapshot);
  snapshot.history["time"] = Array::scalar(time_);
}

template <class T>
void KernelLoop<T>::load(const std::string& prefix, const Snapshot& snapshot) {
  history_.load(prefix, snapshot);
  const std::vector<T> y(history_.outputs.values.begin(), history_.outputs.values.end()),
      e(history_.errors.values.begin(), history_.errors.values.end());
  const std::vector<T> no_error(history_.errors.channels);
  std::vector<T> ignored(history_.outputs.channels + history_.errors.channels);
  time_ = count_in(snapshot.history, "time") - history_.references.frames;
  for_each_stretch(history_.references, false, [&](Index first, Index last) {
    for (Index n = first; n < last; ++n) {
      filter_->process(ignored.data());
      play(&y[n * history_.outputs.channels], ignored.data());
      weighted(&e[n * history_.errors.channels]);
      filter_->adapt(no_error.data());
    }
  });

  FirMatrix taps = weights();
  taps.values = saved_values(snapshot.learnt.at(prefix + "weights"), taps.values.size());
  filter_->set_weights(taps);
  if (!filter_->memory().empty())
    filter_->set_memory(
        saved_values(snapshot.learnt.at(prefix + "memory"), filter_->memory().size()));
}

template class KernelLoop<float>;
template class KernelLoop<double>;

}  // namespace antiphase
