#pragma once

#include <optional>

#include "antiphase/plant/stage.hpp"

namespace antiphase {

/// A way that the outputs take: through the loudspeakers' effects, and then through acoustic paths.
struct Route {
  /// [output, source, tap]
  FirMatrix paths;
  /// The paths from the frame `change_at` on.
  std::optional<FirMatrix> later = {};
  Index change_at = 0;
  std::vector<Component<EffectType>> effects = {};

  /// The stages of its effects, in order.
  std::vector<std::unique_ptr<Stage>> effect_stages(double rate) const;
  /// The length of its longer paths.
  Index taps() const { return std::max(paths.taps, later ? later->taps : 0); }
};

}  // namespace antiphase
