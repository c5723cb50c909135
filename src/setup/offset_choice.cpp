#include "setup/offset_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "antiphase/experiment/registry.hpp"
#include "setup/training_choice.hpp"
#include "signals/offsets.hpp"

namespace antiphase {
namespace {

// Offsets over the RMS of what varies. Ordinary sound cards leave a few hundredths, and such
// recordings stay as they are.
constexpr double kLeastStrength = 0.05;
// A non-linear path makes a mean of its own, which a non-linear model should cancel: 0.7 of the RMS
// for x² of Gaussian noise, and 1.3 for |x|.
constexpr double kMostRectifiedStrength = 2;

std::string model_name(const Experiment& experiment) {
  if (!experiment.model.empty()) return std::string(component_name(experiment.model));
  if (experiment.algorithm.empty()) return "fir";
  return std::string(component_name(registry::find_algorithm(experiment.algorithm).model));
}

double rate_of(const Source& source, const Inputs& inputs) {
  return source.rate > 0 ? source.rate : inputs.scene.rate;
}

// As in "2048, 1.5 then 3 from 2 s".
std::string describe(const std::vector<Offset>& offsets, double rate) {
  constexpr size_t kMostListed = 8;
  std::string text;
  for (size_t i = 0; i < std::min(offsets.size(), kMostListed); ++i) {
    const Offset& offset = offsets[i];
    text += i > 0 && offset.channel == offsets[i - 1].channel
                ? fmt::format(" then {:.5g} from {:.4g} s", offset.level,
                              static_cast<double>(offset.first) / rate)
                : fmt::format("{}{:.5g}", i > 0 ? ", " : "", offset.level);
  }
  return text + (offsets.size() > kMostListed ? ", ..." : "");
}

}  // namespace

bool can_rectify(const Experiment& experiment) {
  const std::string model = model_name(experiment);
  return model != "fir" && model != "subband";
}

// Jang's hybrid rule is a regression in the data's own units, with a constant in every rule.
void keep_offsets_if_modelled(Experiment& experiment) {
  if (!experiment.offsets.empty() && experiment.offsets != "auto") return;
  const auto saved = saved_conditions(experiment);
  if ((model_name(experiment) == "anfis" && experiment.epochs.value_or(0) > 0) ||
      (saved && !saved->removes_offsets))
    experiment.offsets = "keep";
}

void remove_offsets(const Experiment& experiment, const std::vector<RecordedFile>& recordings,
                    Inputs& inputs) {
  if (experiment.offsets == "keep") return;
  bool wanted = experiment.offsets == "remove";
  std::vector<Offsets> found;
  for (const auto& [role, file] : recordings) {
    const Source& source = file->source;
    const auto all = static_cast<double>(source.frames);
    const double used = experiment.seconds ? *experiment.seconds * rate_of(source, inputs) : all;
    found.push_back(find_offsets(source, std::llround(std::min(used, all))));
    const bool rectified = can_rectify(experiment) && (role == "mixture" || role == "disturbance");
    wanted |= found.back().strength > (rectified ? kMostRectifiedStrength : kLeastStrength);
  }
  if (!wanted) return;

  // Every channel loses its mean, even one that chance explains: the mean of a reference's varying
  // part goes with its offset, so the echo of that mean must go too.
  std::vector<std::string> listed;
  for (size_t i = 0; i < recordings.size(); ++i) {
    Source& source = recordings[i].file->source;
    const double rate = rate_of(source, inputs);
    for (const Offset& offset : found[i].means) {
      inputs.offsets.push_back({recordings[i].role, offset.channel,
                                static_cast<double>(offset.first) / rate,
                                static_cast<double>(offset.end) / rate, offset.level});
    }
    if (found[i].means.empty()) continue;
    listed.push_back(fmt::format("{}: {}", recordings[i].role, describe(found[i].means, rate)));
    source = without_offsets(source, found[i].means);
  }
  if (listed.empty()) return;
  inputs.notes.push_back(fmt::format(
      "Each channel's offset is removed ({}), so the figures and the saved error hold only what "
      "varies. --offsets keep leaves them in.",
      fmt::join(listed, "; ")));
}

}  // namespace antiphase
