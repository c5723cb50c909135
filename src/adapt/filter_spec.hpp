#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "antiphase/core/snapshot.hpp"
#include "antiphase/losses/loss_type.hpp"
#include "antiphase/models/model_type.hpp"
#include "antiphase/optim/optimizer_type.hpp"
#include "antiphase/optim/schedule_type.hpp"

namespace antiphase {

struct EchoTracking;
struct Modelling;

/// An adaptive filter described without tensors, so that any implementation can build it.
struct FilterSpec {
  Index references = 1;
  Index taps = 1;
  Index block = 1;
  double rate = 1;
  /// Ŝ as [mic, source, tap], followed by any `weighting`.
  FirMatrix estimate;
  /// How far Ŝ may be from the true paths, as a share of its norm.
  double uncertainty = 0;
  /// The level at which it takes the loudspeakers to saturate, ahead of Ŝ.
  std::optional<double> saturation;
  /// Set if Ŝ is learnt during the run.
  std::shared_ptr<const Modelling> modelling;
  /// Set if it runs inside the echo canceller.
  std::shared_ptr<const EchoTracking> tracking;
  Levels levels;
  Component<ModelType> model;
  Component<LossType> loss;
  std::vector<Component<LossType>> regularizers;
  Component<OptimizerType> optimizer;
  /// McFxNLMS's ε. Empty if the loss is not normalised.
  std::optional<double> eps;
  /// A factor on each microphone's term, or none.
  std::vector<double> mic_weights;
  /// One filter that every error passes before the loss.
  std::optional<FirMatrix> weighting;

  std::optional<Component<ScheduleType>> schedule;
  /// The seconds of signal that it will learn from.
  double duration = 1;
  std::optional<double> clip;

  /// Where an FIR model starts, and where another does.
  std::optional<FirMatrix> initial_taps;
  NamedArrays initial_parameters;
  /// Whether it never learns.
  bool frozen = false;
  /// Frames between two saves, if two engines that are compared must keep the same pace.
  std::optional<Index> chunk_length;

  /// Names its parts, and everything that sets it apart from plain LMS, for an implementation to
  /// accept or decline. A new field that changes the arithmetic must be named here.
  std::vector<std::string> features() const;

  /// The summed weight of the regularizers of this name.
  double penalty(const std::string& name) const {
    double weight = 0;
    for (const auto& regularizer : regularizers)
      weight += regularizer.name() == name ? regularizer.options.number("weight") : 0;
    return weight;
  }

  Index sources() const { return estimate.inputs; }
  Index mics() const { return estimate.outputs; }
  ModelSizes sizes(Index runs) const { return {runs, references, sources(), taps, rate}; }

  StepContext step_context(double step) const {
    const double factor = eps ? 1 / (*eps + levels.normalizer) : 1;
    const double error = factor * levels.disturbance;
    return {step, levels, mics(),
            static_cast<double>(mics() * block) * error * error * levels.normalizer,
            static_cast<double>(mics()) * factor * levels.normalizer};
  }
};

/// Online modelling of the secondary paths.
struct Modelling {
  /// The RMS of the white noise that is added to each output.
  double probe;
  Index path_taps;
  Index seed;
  /// From the references and the outputs, which include that noise, to the errors.
  FilterSpec filter;
  /// The Ŝ that a rehearsal of the wait for control learnt, without any weighting. Defaults follow
  /// it, and trial runs take it for the plant.
  FirMatrix rehearsed_estimate = {};

  /// Control waits until that filter has had eight samples for each weight.
  Index waiting_frames() const {
    return round_up(8 * filter.references * filter.taps, filter.block);
  }
};

/// How many times steeper the loss is than the squared one, for Gaussian errors of this RMS.
double relative_steepness(const FilterSpec& spec, double error);

}  // namespace antiphase
