#pragma once

#include <optional>

#include "io/file.hpp"
#include "study/batches.hpp"

namespace antiphase {

/// A hash of arrays, with their names and shapes, that is the same on every machine.
std::uint64_t checksum_of(const NamedArrays& arrays);

/// The folder that holds an unfinished study: its manifest, the result of each finished batch, and
/// the state of each batch that was under way. Every file is replaced atomically, so the folder
/// loads whenever the process dies. docs/files.md gives the format.
class Checkpoint {
 public:
  explicit Checkpoint(io::Path folder) : folder_(std::move(folder)) {}

  /// A study with every default settled.
  struct Manifest {
    /// The plan as it was asked for, to tell whether a later command asks for the same.
    std::string request;
    std::vector<Case> cases;
    std::vector<Batch> batches;
    /// How many shards run it; 1 if it is not cut up.
    Index shards = 1;
  };

  const io::Path& folder() const { return folder_; }
  bool exists() const;
  /// Whether any batch has saved anything.
  bool has_progress() const;
  /// Writes the manifest, unless another shard just has. Returns whether it did.
  bool create(const Manifest& manifest) const;
  /// Prepares the cases again. Refuses if their inputs have changed.
  Manifest load(std::optional<Index> threads) const;
  /// Takes over the finished batches of another checkpoint of the same study.
  void absorb(const Checkpoint& other) const;
  void remove() const;

  void save(Index batch, const BatchState& state) const;
  void save(Index batch, const BatchResult& result) const;
  std::optional<BatchState> state(Index batch) const;
  std::optional<BatchResult> result(Index batch) const;
  bool has_result(Index batch) const;

  /// The first trial's errors so far, for a study of one case.
  io::Path errors_file() const { return folder_ / "errors.raw"; }

 private:
  bool create_from(const std::string& manifest) const;
  io::Path batch_file(Index batch, const char* kind) const;

  io::Path folder_;
};

}  // namespace antiphase
