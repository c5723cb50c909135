#pragma once

#include "setup/inputs.hpp"

/// The settings of `anc` that make a simulated rig more like a real one.
namespace antiphase {

/// Reads paths. If a `denominator` file is named, they are the numerators of IIR filters.
io::PathFile read_rig_paths(const std::string& name, const std::string& denominator,
                            const std::string& axes);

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

}  // namespace antiphase
