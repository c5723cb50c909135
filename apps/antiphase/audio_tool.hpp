#pragma once

#include "commands.hpp"
#include "io/file.hpp"

namespace antiphase::cli {

/// The flags with which `cancel` works as audio tools do. They are no part of an experiment.
struct AudioFlags {
  /// Where the cleaned signal goes: an audio file, or "-" for the standard output.
  std::string output;
  /// The encoding of samples that have no header, and their channels.
  std::string raw;
  Index raw_channels = 1;
  /// A folder of paired recordings.
  std::string pairs;
};

/// Runs `cancel`, with or without those flags, and returns the exit status.
int run_cancel(const Plan& plan, const Session& session, const AudioFlags& audio);

/// The only experiment of a plan. `flag` names what rules out a sweep.
Experiment only_experiment(const Plan& plan, const char* flag);

/// Whether the request's inputs can be read only once, as they come.
bool is_stream(const Experiment& request, const AudioFlags& audio);
/// Cancels such inputs live.
int cancel_stream(const Plan& plan, const AudioFlags& audio);

/// Cancels each pair of recordings in a folder.
int cancel_pairs(const Plan& plan, const Session& session, const io::Path& folder);

}  // namespace antiphase::cli
