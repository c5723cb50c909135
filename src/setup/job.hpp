#pragma once

#include "antiphase/experiment/study.hpp"
#include "setup/case.hpp"

namespace antiphase {

struct Plan;

/// A command of the program. It is either a `FilterJob` or a `StandaloneJob`, has a folder of its
/// own in src/jobs, and has a line in jobs.inc.
struct Job {
  virtual ~Job() = default;
  const FilterJob* as_filter_job() const;

  std::string name, help;
  /// Its own settings. A `FilterJob` takes the shared ones too.
  std::vector<Setting> settings;
};

/// A job that does all of its work itself.
struct StandaloneJob : Job {
  using Print = std::function<void(const std::string&)>;

  /// `request` has been validated. The job writes its own results, and gives `print` its lines.
  virtual void run(const Experiment& request, const RunOptions& options,
                   const Print& print) const = 0;
};

/// One figure of merit of a trial.
struct Metric {
  /// Its name in JSON and CSV, and its name in tables.
  std::string key, label;
  double (*of)(const Score&);
};

/// A job that runs adaptive filters on its inputs, and so gets sweeps, checkpoints and reports.
struct FilterJob : Job {
  /// The heading of its report, what it calls the signals d and e, and what it calls their ratio.
  std::string title, disturbance_name, error_name, reduction_name;
  /// Whether all of the error is unwanted, so that it shows what is left even with no clean signal.
  bool cancels_everything = false;
  /// The last column of its tables when there is no clean signal.
  Metric last_metric = {};

  /// The plan that a command stands for, if it names too little.
  virtual void complete(Plan& /*plan*/) const {}
  virtual Inputs load(const Experiment& request) const = 0;
  /// For a request whose parts imply no algorithm. It may add a note that gives the reason.
  virtual std::string default_algorithm(const Experiment& request, const Inputs& inputs,
                                        std::vector<std::string>& notes) const = 0;
  /// `costly` says that the filter's work grows with the square of its taps.
  virtual Index default_taps(const Inputs& inputs, bool costly) const = 0;
  /// Moves the reference in time, and any starting taps with it, while a case is being prepared.
  virtual void place_reference(Case& /*prepared*/, Setup& /*setup*/) const {}
  /// Whether each trial has a filter of its own, and the change that a trial's seed makes.
  virtual bool draws_filters(const Experiment& /*request*/, const FilterSpec& /*filter*/) const {
    return false;
  }
  virtual void draw_filter(const Case& /*one*/, Index /*seed*/, Setup& /*setup*/) const {}
  /// Restates a learnt system that stands alone for the files as they were recorded.
  virtual void restate_as_recorded(const Case& /*one*/, FuzzySystem& /*system*/) const {}

  /// Sentences on a single case that did not diverge.
  virtual std::vector<std::string> findings(const Case& one, const Outcome& outcome) const = 0;
  /// A sentence on what the inputs allow any filter to do, or nothing.
  virtual std::string limit_finding(const Case& /*one*/, const Outcome& /*outcome*/) const {
    return {};
  }
  /// Its own entries in summary.json.
  using Figures = std::vector<std::pair<std::string, std::variant<Index, double>>>;
  virtual Figures figures(const Case& one) const = 0;
};

const std::vector<const Job*>& jobs();

/// Takes any letter case, and refuses a name that is not that of a `FilterJob`.
const FilterJob& filter_job(std::string_view name);

/// Refuses a setting that belongs to another job.
void require_suitable(const Setting& setting, const std::string& job);

/// Checks every field as if it had been given as a flag of `job`, and refuses the first that is
/// wrong. Returns the request, with its choices in lower case and each `default_value` in place.
/// Nothing changes it from then on.
Experiment validate(const Experiment& experiment, const Job& job);

}  // namespace antiphase
