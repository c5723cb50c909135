#pragma once

#include "setup/inputs.hpp"

namespace antiphase {

/// A file that is about to become part of a scene.
struct RecordedFile {
  std::string role;
  io::SignalFile* file;
};

/// Whether the experiment's model can turn references with no mean into an output that has one.
bool can_rectify(const Experiment& experiment);

/// Settles `--offsets auto` for a model that must see the signals as they were recorded.
void keep_offsets_if_modelled(Experiment& experiment);

/// Takes the offsets out of files that were recorded together, if `--offsets` asks for that, and
/// tells `inputs`, whose rate must be set. It comes before resampling and padding, which would turn
/// an offset into a step.
void remove_offsets(const Experiment& experiment, const std::vector<RecordedFile>& recordings,
                    Inputs& inputs);

}  // namespace antiphase
