#include "antiphase/sim/sizing.hpp"

#include <algorithm>

#include "antiphase/core/subbands.hpp"

namespace antiphase {

Index feed_length(const FilterSpec& filter) {
  const Index affordable =
      (Index{1} << 18) / (filter.references * filter.sources() * filter.mics());
  return round_up(std::max({affordable, filter.taps + filter.estimate.taps, Index{256}}),
                  filter.block);
}

double run_bytes(const Setup& setup, bool kernel) {
  const FilterSpec& filter = setup.filter;
  const auto count = [](Index value) { return static_cast<double>(value); };
  const double pairs = count(filter.references * filter.sources());
  const double parameters =
      count(filter.model.type->parameters(filter.model.options, filter.sizes(1)));
  const double paths = count(filter.sources() * filter.mics()) *
                       count(filter.estimate.taps + setup.scene.secondary.taps + 256);
  const double channels = count(filter.references + filter.sources() + filter.mics());
  double bytes = 64 * (parameters + 128 * pairs + paths + channels * count(4096 + filter.block));
  if (const auto optimizer_bytes = filter.optimizer.type->bytes) {
    // The kernel's outputs share one covariance.
    const Index frames =
        filter.references * ceil_div(filter.taps, Subbands::for_rate(filter.rate).hop);
    bytes +=
        optimizer_bytes(kernel ? parameters / count(filter.sources()) : parameters, count(frames));
  }
  if (kernel) return bytes;

  const double window = count(std::min(feed_length(filter), 4096 + filter.block) + filter.taps +
                              filter.estimate.taps);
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
