#pragma once

#include "antiphase/experiment/inputs.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase {

/// The filter that an experiment asks for, but for its levels and a default ε. Fills in the
/// defaults it took.
FilterSpec choose_filter(Experiment& experiment, const Inputs& inputs,
                         std::vector<std::string>& notes);

/// Makes a filter whose levels are known learn its Ŝ, with a probe of this level in dB.
void choose_modelling(double probe_db, Setup& setup);

/// The engine and device for a setup. Refuses a choice that cannot run.
/// In a comparison, `--engine both` leaves a filter that the kernel lacks to autograd alone.
Backend choose_backend(const Experiment& experiment, const Setup& setup, bool comparison);

/// Refuses a run, or its bound, that would not fit in memory.
void require_memory(const Experiment& experiment, const Setup& setup);

}  // namespace antiphase
