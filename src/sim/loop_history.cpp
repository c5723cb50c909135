#include "antiphase/sim/loop_history.hpp"

namespace antiphase {

Index memory_length(const FilterSpec& spec, const Scene& scene) {
  return round_up(std::max(spec.taps + spec.estimate.taps, scene.output_memory() + 1), 256);
}

LoopHistory::LoopHistory(const FilterSpec& spec, const Scene& scene)
    : references(memory_length(spec, scene), spec.references),
      outputs(references.frames, spec.sources()),
      errors(references.frames, spec.mics()) {}

void LoopHistory::push(const Signal& reference, const Response& response) {
  references.push(reference);
  outputs.push(response.output);
  errors.push(response.error);
}

void LoopHistory::save(const std::string& prefix, Snapshot& snapshot) const {
  snapshot.history[prefix + "reference"] = references.array();
  snapshot.history[prefix + "output"] = outputs.array();
  snapshot.history[prefix + "error"] = errors.array();
}

void LoopHistory::load(const std::string& prefix, const Snapshot& snapshot) {
  for (const auto& [name, signal] :
       {std::pair{"reference", &references}, {"output", &outputs}, {"error", &errors}}) {
    std::ranges::fill(signal->values, 0);
    if (snapshot.history.empty()) continue;
    const Array& saved = snapshot.history.at(prefix + name);
    Signal frames(std::ssize(saved.values) / signal->channels, signal->channels);
    frames.values = saved_values(saved, frames.values.size());
    signal->push(frames);
  }
}

}  // namespace antiphase
