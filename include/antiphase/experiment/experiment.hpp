#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "antiphase/core/snapshot.hpp"

namespace antiphase {

/// An input in memory. It is read as a MAT file with the same array would be.
struct InputArray {
  Array array = {};
  /// Hertz, or 0 if `Experiment::rate` gives it.
  double rate = 0;
  /// For measured paths: their error, as a share of their norm.
  std::optional<double> uncertainty = {};
  /// For `Experiment::weights`, instead of `array`: the `Result::model` of an earlier run.
  NamedArrays model = {};
};

/// What a user asks for. What is left empty gets its default when the run is prepared.
/// `settings()` says what each field means.
struct Experiment {
  std::string job = "anc";

  std::string reference, primary, disturbance, secondary, secondary_estimate;
  std::string mixture, clean, echo;
  std::string primary_axes, secondary_axes;
  std::string noise, channels;
  std::optional<double> rate, seconds;
  std::string length, offsets, ringing, header_rate;
  std::string primary_denominator, secondary_denominator;

  std::string control, feedback, feedback_denominator, feedback_estimate, neutralize, distortion;
  std::string effect;
  std::string primary_after, secondary_after, reference_after, noise_after;
  std::optional<double> change_at, mic_snr, reference_snr, latency, saturation;
  std::optional<double> estimate_gain, estimate_delay, estimate_error, estimate_saturation;
  std::optional<Index> estimate_taps;
  std::string same_estimate;
  std::optional<double> estimate_uncertainty, online_modelling;

  std::string algorithm, model, loss, optimizer;
  std::optional<Index> taps, block;
  std::optional<double> step, eps, l1, l2;
  std::string regularizer, mic_weights, weighting, schedule;
  std::optional<double> clip;
  std::string align, normalize_references;
  std::string live;
  std::optional<double> suppression, latency_ms;

  std::string weights;
  std::optional<Index> epochs;
  std::optional<double> train;
  std::string freeze;

  std::string engine, device, precision, bound, export_c;
  std::optional<Index> threads, seed, trials;
  std::optional<double> score_from;

  /// For `identify`: what the loudspeakers played, and what the microphones heard meanwhile.
  std::string input, output;
  std::string write_excitation, excitation;
  std::optional<Index> sources;

  /// A field that takes a file's name also takes the name of one of these.
  std::map<std::string, std::shared_ptr<const InputArray>> arrays = {};

  /// Adds to `arrays`, and returns `name` for a field to take.
  std::string add_array(std::string name, InputArray array) {
    arrays[name] = std::make_shared<const InputArray>(std::move(array));
    return name;
  }

  bool operator==(const Experiment&) const = default;
};

struct NamedExperiment {
  std::string name;
  Experiment experiment;
};

/// The earliest stage of a run that a setting can change. Cases share the work of a stage if they
/// agree in all settings that affect it or an earlier one.
enum class Affects : std::uint8_t { kInputs, kStepSearch, kRun };

/// One field of `Experiment`, under the name that it has as a flag and as a key in a file.
struct Setting {
  using Text = std::string Experiment::*;
  using Number = std::optional<double> Experiment::*;
  using Integer = std::optional<Index> Experiment::*;
  /// The range of a positive number that float32 can hold with room to spare.
  static constexpr double kTiny = 1e-36, kHuge = 1e36;

  std::string name = {};
  std::variant<Text, Number, Integer> field = {};
  std::string help = {};
  /// Its heading in `--help`.
  std::string group = {};
  /// The only job that takes it, if there is one.
  std::string job = {};
  bool is_file = false;
  double low = 0, high = 0;
  std::vector<std::string> choices = {};
  std::vector<std::string> aliases = {};
  /// Settings that it cancels when a flag or a variant overrides a file.
  std::vector<std::string> replaces = {};
  /// What a setting that takes a file takes besides, in lower case.
  std::vector<std::string> words = {};
  /// The value that it has if none is given, unless that depends on the data.
  std::string default_value = {};
  /// Whether commas part the values of a sweep, as they do for every number.
  bool takes_commas = false;
  /// What stands before its value in the name of a case, if not the usual.
  std::optional<std::string> label = {};
  Affects affects = Affects::kInputs;

  /// Whether it is true or false, and so needs no value as a flag.
  bool is_switch() const { return choices == std::vector<std::string>{"false", "true"}; }
  bool is_text() const { return std::holds_alternative<Text>(field); }
  /// Whether this value is a file's name, and not one of the words that the setting also takes.
  bool names_file(const std::string& value) const;
  bool suits(const std::string& wanted) const { return job.empty() || job == wanted; }
  /// Checks and stores a value. "auto" empties a number.
  void set(Experiment& experiment, const std::string& value) const;
  /// The value as text that `set` reads back exactly; empty if it is unset.
  std::string get(const Experiment& experiment) const;
};

/// The settings of all jobs that run filters.
const std::vector<Setting>& settings();

/// Takes an alias, or underscores for hyphens. Refuses an unknown name, and suggests the nearest.
const Setting& find_setting(std::string_view name);

}  // namespace antiphase
