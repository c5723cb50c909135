#include "antiphase/plant/effect.hpp"
#include "core/saturation.hpp"

namespace antiphase {

EffectType tanh_loudspeaker() {
  return {{"tanh",
           "A loudspeaker that saturates: it emits level·tanh(y/level). The same as --saturation.",
           {{"level", "1", "the most that it can emit"}}},
          [](const Options& options, const EffectContext& context) {
            return make_pointwise_effect(
                context,
                [level = options.positive("level")](const auto& y) { return saturated(y, level); });
          }};
}

}  // namespace antiphase
