#pragma once

#include <deque>

#include "antiphase/kernel/convolver.hpp"
#include "antiphase/kernel/filter.hpp"
#include "antiphase/sim/engine.hpp"
#include "antiphase/sim/loop_history.hpp"

namespace antiphase {

/// One run of a kernel filter against the plant.
template <class T>
class KernelLoop {
 public:
  KernelLoop(const FilterSpec& spec, const Scene& scene, double step, bool frozen);

  Response process(const Chunk& chunk);

  FirMatrix weights() const { return filter_->weights(); }
  void set_weights(const FirMatrix& taps) { filter_->set_weights(taps); }

  void save(const std::string& prefix, Snapshot& snapshot) const;
  /// Only for a new loop: plays the history through it with no error to learn from.
  void load(const std::string& prefix, const Snapshot& snapshot);

 private:
  /// A `Link`, a frame at a time.
  class Route {
   public:
    explicit Route(const Link& link);
    void process(const T* output, Index time, T* heard);

   private:
    kernel::LoopConvolver<T> filter_;
    std::optional<kernel::LoopConvolver<T>> later_;
    Index change_at_;
    std::optional<double> saturation_;
    std::vector<T> emitted_, unused_;
  };

  template <class Stretch>
  void for_each_stretch(const Signal& x, bool looped, const Stretch& stretch);
  void advance(const Chunk& chunk, Index n);
  void play(const T* output, T* heard);
  const T* weighted(const T* error);

  std::unique_ptr<kernel::Filter<T>> filter_;
  bool direct_;  // whether e = d − y goes to the filter as it is
  Route speakers_;
  std::deque<Route> returns_;
  std::deque<kernel::LoopConvolver<T>> weightings_;
  LossSlope slope_;
  std::vector<double> slopes_;
  std::vector<T> mic_weights_, weighted_, reference_, output_, error_;
  std::vector<T> returned_, share_;  // what the next frame of the references gains
  LoopHistory history_;
  Index time_ = 0;
};

}  // namespace antiphase
