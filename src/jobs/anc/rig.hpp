#pragma once

#include "setup/inputs.hpp"

/// The inputs of `anc`, and the settings that make a simulated rig more like a real one.
namespace antiphase {

/// Opens and checks all signals and paths of a request.
Inputs load_anc(const Experiment& experiment);

/// Reads paths. If a `denominator` file is named, they are the numerators of IIR filters.
io::PathFile read_rig_paths(const Experiment& experiment, const std::string& name,
                            const std::string& denominator, const std::string& axes);

/// Refuses paths whose microphones or sources differ in number from the secondary paths'.
void require_same(const char* noun, const std::string& one, Index one_count,
                  const std::string& other, Index other_count);

/// The effects of loudspeakers that saturate at this level. There are none if it is empty.
std::vector<Component<EffectType>> saturating(std::optional<double> level);

/// The frame at which the noise or the paths change, in a run of `frames` frames.
Index change_frame(const Experiment& experiment, double rate, Index frames);

/// Adds to a feedforward, linear, fixed rig whatever else the experiment asks for, and finds its
/// causal margin. `primary` is empty if the disturbance was recorded.
void add_rig_effects(const Experiment& experiment, const std::optional<FirMatrix>& primary,
                     Inputs& inputs);

/// Whether some references are rebuilt from the errors.
inline bool rebuilds_references(const Experiment& experiment) {
  return experiment.control == "feedback" || experiment.control == "hybrid";
}

/// How far an experiment's Ŝ may be from the plant, as a share of its norm, by what the user has
/// said of both. It never compares Ŝ with the true paths.
///
/// `given` is Ŝ before any `--estimate-*` setting spoils it, and `file` is the
/// `--secondary-estimate`, if there is one. An Ŝ that is learnt during the run is measured then, so
/// here it has only what the user states.
double uncertainty_of_estimate(const Experiment& experiment, const Scene& scene,
                               const FirMatrix& given, const std::optional<io::PathFile>& file);

}  // namespace antiphase
