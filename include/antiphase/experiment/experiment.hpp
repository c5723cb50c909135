#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// The description of a run. What is left empty gets its default when the run is prepared.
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

  std::string weights;
  std::optional<Index> epochs;
  std::optional<double> train;
  std::string freeze;

  std::string engine, device, precision, bound, export_c;
  std::optional<Index> threads, seed, trials;
  std::optional<double> score_from;

  bool operator==(const Experiment&) const = default;
};

/// One field of `Experiment`, under the name that it has as a flag and as a key in a file.
struct Setting {
  using Text = std::string Experiment::*;
  using Number = std::optional<double> Experiment::*;
  using Integer = std::optional<Index> Experiment::*;

  std::string name;
  std::variant<Text, Number, Integer> field;
  std::string help;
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

const std::vector<Setting>& settings();

/// Takes an alias, or underscores for hyphens. Refuses an unknown name, and suggests the nearest.
const Setting& find_setting(std::string_view name);

}  // namespace antiphase
