#pragma once

#include "antiphase/kernel/rls.hpp"
#include "antiphase/kernel/step_rules.hpp"
#include "antiphase/optim/optimizer_type.hpp"

/// What the options of an optimizer that the kernel also has come to. Both engines read them here.
namespace antiphase {

kernel::VariableStep variable_step_rule(const Options& options, const StepContext& context);
kernel::GradientAdaptiveStep gradient_adaptive_rule(const Options& options,
                                                    const StepContext& context);

/// The forgetting, the variance and the ceiling of RLS over an FIR filter, of `unknowns` weights an
/// output.
kernel::RlsOptions fir_rls_options(const Options& options, const Levels& levels, Index unknowns);

}  // namespace antiphase
