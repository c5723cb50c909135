#pragma once

#include <vector>

#include "antiphase/core/options.hpp"
#include "core/source.hpp"

namespace antiphase {

struct NoiseContext {
  double rate;
  Index seed;
  Index trial;
};

/// A synthetic noise's entry in the registry.
struct NoiseType {
  ComponentInfo info;
  /// One channel, with an RMS of about one.
  Stream (*open)(const Options&, const NoiseContext&);
};

/// Every synthetic noise. Each also has the option `level`, which `synthetic_noise` applies.
const std::vector<NoiseType>& noise_types();

Source synthetic_noise(const NoiseType& type, const Options& options, double rate, Index frames,
                       Index seed);

}  // namespace antiphase
