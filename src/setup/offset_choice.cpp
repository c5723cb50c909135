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

OffsetRule OffsetRule::of(const Experiment& request) {
  const registry::Algorithm& preset = request.algorithm.empty()
                                          ? registry::algorithms().front()
                                          : registry::find_algorithm(request.algorithm);
  const ModelType& model = *registry::find(registry::models(), "model",
                                           request.model.empty() ? preset.model : request.model)
                                .type;
  if (!request.offsets.empty() && request.offsets != "auto")
    return {request.offsets == "keep", !model.is_linear};
  // A mean over the whole recording would come from the future.
  if (request.live == "true") return {true, false};
  const auto saved = saved_conditions(request);
  return {(model.epochs_fit_offsets && request.epochs > 0) || (saved && !saved->removes_offsets),
          !model.is_linear};
}

void remove_offsets(const Experiment& experiment, const std::vector<RecordedFile>& recordings,
                    Inputs& inputs) {
  const OffsetRule rule = OffsetRule::of(experiment);
  if (rule.keep) return;
  bool wanted = experiment.offsets == "remove";
  std::vector<Offsets> found;
  for (const auto& [role, file, is_heard] : recordings) {
    const Source& source = file->source;
    const auto all = static_cast<double>(source.frames);
    const double used = inputs.seconds ? *inputs.seconds * rate_of(source, inputs) : all;
    found.push_back(find_offsets(source, std::llround(std::min(used, all))));
    const bool rectified = rule.can_rectify && is_heard;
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
