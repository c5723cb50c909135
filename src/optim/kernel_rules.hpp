#pragma once

#include "antiphase/kernel/fxlms_options.hpp"
#include "antiphase/optim/optimizer_type.hpp"
#include "kernel/kalman.hpp"
#include "kernel/rls.hpp"

/// What the options of an optimizer that the kernel also has come to. Both engines read them here.
namespace antiphase {

kernel::VariableStep variable_step_rule(const Options& options, const StepContext& context);
kernel::GradientAdaptiveStep gradient_adaptive_rule(const Options& options,
                                                    const StepContext& context);

kernel::KalmanOptions kalman_options(const Options& options, const Levels& levels,
                                     const ModelSizes& sizes);

struct ParameterGroup;

/// The forgetting, the variance and the ceiling of RLS over `unknowns` weights an output: those of
/// `group`, or of an FIR filter if it is null.
kernel::RlsOptions rls_options(const Options& options, const Levels& levels, Index unknowns,
                               const ParameterGroup* group = nullptr);

/// Adam's rate for the parameters that RLS leaves to it, unless they have their own.
inline constexpr double kUsualPremiseStep = 1e-3;

}  // namespace antiphase
