#include "setup/c_export.hpp"

namespace antiphase {

std::optional<ExportedC> exported_c_of(const Case& one, double step) {
  const Experiment& experiment = one.experiment;
  if (experiment.export_c != "true") return std::nullopt;
  if (one.setup->training.epochs > 0)
    refuse(
        "--export-c starts from the weights that the run starts with. Train first, and export from "
        "a second run with --weights.");

  ReferenceConditions conditions{one.reference_gains, {}};
  std::vector<std::string>& duties = conditions.duties;
  if (!one.inputs->offsets.empty())
    duties.emplace_back(
        "Remove the offsets from the signals first, as the run did. summary.json lists them.");
  if (one.reference_shift != 0)
    duties.push_back(fmt::format("Delay the references by {} frames first, as the run did.",
                                 one.reference_shift));
  if (one.corrected_drift != 0)
    duties.emplace_back("Resample the references to the microphones' clock first, as the run did.");
  if (experiment.control == "feedback" || experiment.control == "hybrid")
    duties.emplace_back(
        "The last FILTER_MICS references are the previous frame's errors plus its outputs through "
        "the estimate.");
  if (experiment.neutralize == "true" || !experiment.feedback_estimate.empty())
    duties.emplace_back("Take the acoustic feedback out of the references first, as the run did.");
  return export_c(one.setup->filter, step, one.setup->backend.float64, conditions);
}

}  // namespace antiphase
