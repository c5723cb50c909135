#pragma once

#include <optional>

#include "study/batches.hpp"
#include "io/file.hpp"

namespace antiphase {

/// The folder that holds an unfinished study: its manifest, the result of each finished job, and
/// the state of each job that was under way. Every file is replaced atomically, so the folder loads
/// whenever the process dies. docs/files.md gives the format.
class Checkpoint {
 public:
  explicit Checkpoint(io::Path folder) : folder_(std::move(folder)) {}

  /// A study with every default settled.
  struct Manifest {
    /// The plan as it was asked for, to tell whether a later command asks for the same.
    std::string request;
    std::vector<Case> cases;
    std::vector<Batch> jobs;
    /// How many shards run it; 1 if it is not cut up.
    Index shards = 1;
  };

  const io::Path& folder() const { return folder_; }
  bool exists() const;
  /// Whether any job has saved anything.
  bool has_progress() const;
  /// Writes the manifest, unless another shard just has. Returns whether it did.
  bool create(const Manifest& manifest) const;
  /// Prepares the cases again. Refuses if their inputs have changed.
  Manifest load(std::optional<Index> threads) const;
  /// Takes over the finished jobs of another checkpoint of the same study.
  void absorb(const Checkpoint& other) const;
  void remove() const;

  void save(Index job, const BatchState& state) const;
  void save(Index job, const BatchResult& result) const;
  std::optional<BatchState> state(Index job) const;
  std::optional<BatchResult> result(Index job) const;
  bool has_result(Index job) const;

  /// The first trial's errors so far, for a study of one case.
  io::Path errors_file() const { return folder_ / "errors.raw"; }

 private:
  bool create_from(const std::string& manifest) const;
  io::Path job_file(Index job, const char* kind) const;

  io::Path folder_;
};

}  // namespace antiphase
