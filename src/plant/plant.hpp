#pragma once

#include "plant/scene.hpp"

namespace antiphase {

/// The true acoustics of one run, as chains of stages. One leads from the outputs y to the error
/// microphones, where e = d − S∗y. Any others lead back to the references.
class Plant {
 public:
  /// `stride` is how many frames most calls bring.
  Plant(const Scene& scene, Index stride, bool float64);

  /// Plays `frames` frames of the outputs. `errors` holds d going in, and e coming out.
  void respond(const double* outputs, double* errors, Index frames) {
    const double* sound = to_microphones_.process(outputs, frames, time_);
    for (Index i = 0; i < frames * to_microphones_.channels; ++i) errors[i] -= sound[i];
    if (!to_references_.empty()) follow_returns(outputs, frames);
    time_ += frames;
  }

  /// What the outputs so far add to the next frame of the references. Empty if none comes back.
  std::span<const double> returned() const { return returned_; }

  /// How many of the latest outputs `replay` needs.
  Index memory() const;
  /// Makes a new plant go on from `time`, by playing it the outputs that came just before.
  void replay(const Signal& outputs, Index time);

 private:
  struct Chain {
    Chain(const Route& route, double rate, Index stride, bool float64);

    /// The result lasts until the next call.
    const double* process(const double* signal, Index frames, Index time) {
      if (std::ssize(buffers[0]) < frames * width) resize(frames);
      for (size_t i = 0; i < stages.size(); ++i) {
        stages[i]->process(signal, buffers[i % 2].data(), frames, time);
        signal = buffers[i % 2].data();
      }
      return signal;
    }
    void resize(Index frames);

    std::vector<std::unique_ptr<Stage>> stages;
    Index channels, width;  // at its end, and at its widest
    std::array<std::vector<double>, 2> buffers;
  };

  void follow_returns(const double* outputs, Index frames);

  Chain to_microphones_;
  std::vector<Chain> to_references_;
  std::vector<double> returned_;
  Index time_ = 0;
};

}  // namespace antiphase
