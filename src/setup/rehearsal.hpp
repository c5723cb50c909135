#pragma once

#include "simulation/simulation.hpp"

namespace antiphase {

/// Completes a filter that will learn its Ŝ, by doing what an installer would do before switching
/// control on. It turns the probe up until the microphones hear it, and sets it `probe_db` from the
/// disturbance. It then learns a first Ŝ with control off, and takes the filter's levels from that.
///
/// It uses only what the references and the microphones hear, and never reads the true paths.
/// The filter must already have the levels of its references and of the disturbance.
void rehearse_modelling(double probe_db, Setup& setup);

}  // namespace antiphase
