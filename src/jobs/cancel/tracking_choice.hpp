#pragma once

#include "processors/echo_tracking.hpp"
#include "setup/case.hpp"

namespace antiphase {

/// Whether a request names a setting that only the echo canceller has.
bool asks_for_tracking(const Experiment& request);

/// The canceller's options for a request.
EchoCancellerOptions canceller_options(const Experiment& request, double rate, Index references,
                                       Index mics);

/// How the case runs inside the echo canceller, with no head start yet. Empty if it does not.
/// Refuses a request that asks for that and rules it out too.
std::optional<EchoTracking> choose_tracking(const Case& prepared, const Setup& setup);

/// The delay in frames at which the canceller first settles on the scene, if it finds an echo early
/// on. Unlike a correlation's peak, this delay has been judged by how much it cancels.
std::optional<double> rehearsed_delay(const EchoTracking& tracking, const Scene& scene);

/// The head start for an echo that comes `delay` frames after the reference.
ExpectedEcho head_start(const EchoTracking& tracking, const Levels& levels, double delay);

}  // namespace antiphase
