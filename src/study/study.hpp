#pragma once

#include "antiphase/experiment/study.hpp"
#include "processors/export_c.hpp"
#include "study/checkpoint.hpp"

namespace antiphase {

/// All that a study came to, as reports need it.
struct StudyResult : Outcomes {
  std::vector<Case> cases;
  std::optional<Detail> detail;
  /// With `--export-c`: the filter as C.
  std::optional<ExportedC> exported_c;
};

/// Every trial of every case, as batches.
class Study {
 public:
  /// With a checkpoint, finished batches are not run again, and the others save their state every
  /// `save_seconds`. It must already hold this manifest.
  Study(Checkpoint::Manifest manifest, Observer& observer, const Checkpoint* checkpoint = nullptr,
        double save_seconds = 30);

  /// Gives a step to each case that has none, and cuts the trials into batches.
  static Checkpoint::Manifest plan(std::vector<Case> cases);

  StudyResult run();
  /// Runs only the batches of one shard, counted from 1, into the checkpoint. Returns how many it
  /// has.
  Index run_shard(Index shard);
  /// The shards that have batches with no result yet.
  std::vector<Index> unfinished_shards() const;

 private:
  class Monitor;

  Index shard_of(Index batch) const { return batch % manifest_.shards + 1; }
  std::vector<BatchResult> run_batches(const std::vector<Index>& batches);
  /// Empty if it was stopped.
  std::optional<BatchResult> run_batch(Index index, Monitor& monitor) const;
  /// Runs the batches from `first` on, and adds their outcomes to `result`.
  void run_round(Index first, StudyResult& result);
  /// Gives a lower step to each of the `suspects` whose default step failed, and returns those.
  std::vector<Index> lower_failed_steps(const std::vector<Index>& suspects, StudyResult& result);

  Checkpoint::Manifest manifest_;
  Observer& observer_;
  const Checkpoint* checkpoint_;
  double save_seconds_;
};

}  // namespace antiphase
