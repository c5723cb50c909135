#include <numbers>

#include "antiphase/plant/effect.hpp"

namespace antiphase {

// The scaled error function. Its slope at zero is one.
EffectType erf_loudspeaker() {
  return {{"erf",
           "A loudspeaker that saturates: it emits level·erf(√π·y / (2·level)).",
           {{"level", "1", "the most that it can emit"}}},
          [](const Options& options, const EffectContext& context) {
            return make_pointwise_effect(
                context, [level = options.positive("level")](const auto& y) {
                  using std::erf;
                  return level * erf(y / (2 * level * std::numbers::inv_sqrtpi));
                });
          }};
}

}  // namespace antiphase
