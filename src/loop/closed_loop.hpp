#pragma once

#include "loop/processor.hpp"
#include "plant/plant.hpp"

namespace antiphase {

/// The one loop: x into a processor, y through a plant, and e back into the processor. It holds a
/// batch of independent runs, each with a plant of its own.
class ClosedLoop {
 public:
  /// The processors hold the runs in order, and all have the same pace.
  ClosedLoop(Processors processors, Scene scene, bool float64);

  const Processor::Pace& pace() const { return pace_; }
  /// Takes one chunk for each run.
  std::vector<Response> run(std::span<const Chunk> chunks);

  LearntModel model(Index run) const {
    return processors_[run / runs_each_]->model(run % runs_each_);
  }
  bool learns_offline() const { return processors_[0]->learns_offline(); }
  void learn_offline(std::span<const Chunk> stretches, Index epochs);

  /// Call these between chunks.
  Snapshot save() const;
  void load(const Snapshot& snapshot);
  void settle();

 private:
  /// One processor's share of a list that has an entry for each run.
  template <class List>
  auto share_of(size_t processor, List& list) const {
    return std::span(list).subspan(processor * runs_each_, runs_each_);
  }
  std::string prefix_of(size_t processor) const;
  std::vector<Response> run_in_steps(size_t processor, std::span<const Chunk> chunks);

  Processors processors_;
  Scene scene_;
  bool float64_;
  Processor::Pace pace_;
  Index runs_each_;
  std::vector<Plant> plants_;
  std::vector<RecentSignals> recent_;
  Index time_ = 0;
};

/// The name in a snapshot of one of a run's recent signals: "reference", "output" or "error".
std::string recent_signal_name(Index run, std::string_view signal);

}  // namespace antiphase
