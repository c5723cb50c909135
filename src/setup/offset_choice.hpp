#pragma once

#include "setup/inputs.hpp"

namespace antiphase {

/// A file that is about to become part of a scene.
struct RecordedFile {
  std::string role;
  io::SignalFile* file;
  /// Whether the error microphones recorded it.
  bool is_heard = false;
};

/// What `--offsets` comes to for a request's model.
struct OffsetRule {
  bool keep;
  /// Whether the model can turn references with no mean into an output that has one.
  bool can_rectify;

  static OffsetRule of(const Experiment& request);
};

/// Takes the offsets out of files that were recorded together, if `--offsets` asks for that, and
/// tells `inputs`, whose rate must be set. It comes before resampling and padding, which would turn
/// an offset into a step.
void remove_offsets(const Experiment& experiment, const std::vector<RecordedFile>& recordings,
                    Inputs& inputs);

}  // namespace antiphase
