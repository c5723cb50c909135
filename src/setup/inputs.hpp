#pragma once

#include <string>
#include <vector>

#include "antiphase/experiment/experiment.hpp"
#include "io/input.hpp"
#include "io/paths.hpp"
#include "plant/scene.hpp"
#include "signals/alignment.hpp"

namespace antiphase {

/// One line of the account of what a run read.
struct InputLine {
  std::string role, name, shape;

  bool operator==(const InputLine&) const = default;
};

/// A constant that was taken out of one channel of a recording, counted from 0, between two times.
struct RemovedOffset {
  std::string role;
  Index channel;
  double from_seconds, to_seconds, level;
};

/// An experiment's signals and paths, opened and checked against each other.
struct Inputs {
  Inputs() = default;
  /// Takes the settings that say how files are cut and brought to the scene's rate.
  explicit Inputs(const Experiment& request);

  Scene scene;
  /// The length that was asked for, or the job's default.
  std::optional<double> seconds;
  /// The settings that the job gave a default, or spelled out.
  std::vector<std::pair<Setting::Text, std::string>> settled;
  /// The fraction of the run at which scoring starts by default.
  double score_from = 0;
  /// Ŝ. It is zero if it will be learnt during the run.
  FirMatrix estimate;
  /// How far Ŝ may be from the true paths, as a share of its norm.
  double uncertainty = 0;
  /// Ŝ with the random error that another seed gives it.
  std::function<FirMatrix(Index seed)> draw_estimate;
  std::vector<InputLine> lines;
  /// What the user should know of how they were taken.
  std::vector<std::string> notes;
  /// The names of the microphones' columns, if they came from a table.
  std::vector<std::string> columns;
  /// For a recorded echo: the reference, the mixture and the clean signal, which may be absent.
  std::vector<Source> recordings;
  /// Looks for that echo around a frame, only once. Null if the recording does not allow it.
  std::function<std::optional<Alignment>(Index loudest)> find_echo;
  /// Whether that echo is one of sound, for which other defaults hold.
  bool is_audio = false;
  /// The length of the clean signal, if it ends before the run does.
  std::optional<Index> clean_frames;
  std::vector<RemovedOffset> offsets;

  /// Frames by which the anti-noise can be ahead of the noise, if that is known.
  std::optional<Index> causal_margin;

  /// Whether the rate came from the files, so that one which stores none is in doubt.
  bool needs_stored_rates = false;
  io::Ringing ringing = io::Ringing::kKeep;
  bool ignores_header_rates = false;

  /// Brings a file to the scene's rate, and adds its line.
  Source add_signal(const std::string& role, const io::SignalFile& file);
  FirMatrix add_paths(const std::string& role, const io::PathFile& file,
                      const std::string& input_noun);
  /// Ends the scene with its shortest signal, or after `seconds`.
  void set_length(const std::vector<Source>& signals);
  /// Ends the scene with what the microphones recorded, unless the experiment says otherwise. Any
  /// of the `others` that ends sooner is silent from there on.
  void follow_recording(const Source& recording, std::vector<Source> others,
                        const Experiment& experiment);
};

/// The array of the request that has this name, or null if the name is a file's.
const InputArray* array_named(const Experiment& request, const std::string& name);

/// Open what a setting of the request names: one of its arrays, or else a file.
io::SignalFile open_signal(const Experiment& request, const std::string& name);
io::PathFile read_paths(const Experiment& request, const std::string& name,
                        const std::string& axes);

[[noreturn]] void refuse_unknown_rate(const std::string& name);

/// The frames in `seconds`. Refuses none at all, and absurdly many.
Index frames_in(double seconds, double rate);

}  // namespace antiphase
