#include "simulation/sizing.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/subbands.hpp"

namespace antiphase {

double curvature_bytes(const FilterSpec& filter, Index path_taps) {
  const Index modes = filter.estimate.is_identity() ? 1 : filter.sources();
  const Index matrices = (modes + 2) * filter.references * filter.references +
                         (2 * modes + 4 * filter.references + filter.mics()) * filter.sources();
  return 96 * static_cast<double>(matrices) *
         static_cast<double>(filter.taps + path_taps + filter.block);
}

namespace {

double signal_bytes(const FilterSpec& filter) {
  return 64 * static_cast<double>((filter.references + filter.sources() + filter.mics()) *
                                  (kChunkFrames + filter.block));
}

}  // namespace

Index gpu_batch_size(const Setup& setup, bool kernel) {
  const double fitting = std::min(setup.backend.gpu_bytes / 2 / run_bytes(setup, kernel),
                                  limits::kRunBytes / signal_bytes(setup.filter));
  return std::clamp<Index>(static_cast<Index>(fitting), 1, 2048);
}

double run_bytes(const Setup& setup, bool kernel) {
  const FilterSpec& filter = setup.filter;
  const auto count = [](Index value) { return static_cast<double>(value); };
  const double pairs = count(filter.references * filter.sources());
  const double parameters =
      count(filter.model.type->parameters(filter.model.options, filter.sizes(1)));
  const double paths = count(filter.sources() * filter.mics()) *
                       count(filter.estimate.taps + setup.scene.path_taps() + 256);
  double bytes = 64 * (parameters + 128 * pairs + paths) + signal_bytes(filter);
  if (const auto optimizer_bytes = filter.optimizer.type->bytes) {
    // The kernel's outputs share one covariance.
    const Index frames =
        filter.references * ceil_div(filter.taps, Subbands::for_rate(filter.rate).hop);
    bytes += optimizer_bytes(
        kernel && filter.model.type->is_fir ? parameters / count(filter.sources()) : parameters,
        count(frames));
  }
  if (filter.optimizer.type->holds_curvature)
    bytes += curvature_bytes(filter, filter.estimate.taps);
  if (filter.modelling) bytes += curvature_bytes(filter.modelling->filter, 1);
  if (kernel && filter.model.type->is_fir) return bytes;

  const double window = count(std::min(feed_length(filter), kChunkFrames + filter.block) +
                              filter.taps + filter.estimate.taps);
  if (filter.eps || !filter.estimate.is_identity())
    bytes += 40 * pairs * count(filter.mics()) * window;
  // A non-linear model's layers hold about one value for each parameter and sample.
  const double layers = parameters - count(filter.sizes(1).linear_weights());
  if (layers != 0 && !filter.model.type->in_subbands) {
    const Index samples =
        setup.training.epochs > 0 ? setup.training.frames : filter.block + filter.estimate.taps;
    bytes += 48 * parameters * count(samples) +
             (setup.training.epochs > 0 ? 32 * parameters * parameters : 0);
  }
  return bytes;
}

}  // namespace antiphase
