#pragma once

#include "plant/scene.hpp"

/// What can be done to a scene's signals before the loop sees them.
namespace antiphase {

/// `first` for `frames` frames, and then `second` from its start.
Source followed_by(Source first, Index frames, const Source& second);

/// The disturbance of `before` until the frame `at`, and then that of `after`.
SceneOpener switched(const SceneOpener& before, const SceneOpener& after, Index at);

/// Adds white noise of these RMS values to each channel of the references and of the microphones.
/// An empty list adds none.
SceneOpener with_sensor_noise(const SceneOpener& open, const std::vector<double>& references,
                              const std::vector<double>& mics, Index seed);

/// Adds the disturbance of one frame ago as references, after the others or in place of them.
SceneOpener with_internal_references(const SceneOpener& open, bool keep_others);

/// Multiplies the filters from each input, or to each output, by its gain. An empty list changes
/// none.
FirMatrix with_input_gains(FirMatrix filters, const std::vector<double>& gains);
FirMatrix with_output_gains(FirMatrix filters, const std::vector<double>& gains);

/// Multiplies each reference by its gain, together with what the outputs add to it.
Scene with_reference_gains(Scene scene, const std::vector<double>& gains);

}  // namespace antiphase
