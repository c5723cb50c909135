#include "signals/excitation.hpp"

#include <algorithm>
#include <cmath>

#include "dsp/random.hpp"

namespace antiphase {
namespace {

constexpr double kPeak = 0.5;
// A path must be shorter than a turn, or it would pass for the next source's.
constexpr double kShortestTurnSeconds = 0.6;

// From a thousandth of the highest frequency up to it, faded in and out over 1% of its length.
double sweep_at(double time, double length) {
  if (time >= length) return 0;
  const double growth = std::log(1000.0) / length;
  const double fade = std::min(1.0, 100 * std::min(time, length - time) / length);
  return kPeak * fade * std::sin(std::numbers::pi / 1000 * std::expm1(growth * time) / growth);
}

}  // namespace

Source excitation(bool sweep, Index sources, double rate, Index frames, Index seed) {
  // With one sweep for each source, a drift between two clocks looks like another path.
  const Index rounds = frames / (2 * sources) >= std::llround(kShortestTurnSeconds * rate) ? 2 : 1;
  const Index turn = std::max<Index>(frames / (rounds * sources), 1);
  return {sweep ? "sweep" : "noise", frames, sources, rate, [=](Index) -> Stream {
            return [=, random = Random(seed, 0, Purpose::kExcitation),
                    time = Index{0}](Index count) mutable {
              Signal signal(count, sources);
              for (Index t = 0; t < count && time < frames; ++t, ++time) {
                for (Index k = 0; k < sources; ++k) {
                  if (!sweep) {
                    signal(t, k) = kPeak * (2 * random.uniform() - 1);
                  } else if (time / turn % sources == k && time < rounds * sources * turn) {
                    signal(t, k) =
                        sweep_at(static_cast<double>(time % turn), 0.8 * static_cast<double>(turn));
                  }
                }
              }
              return signal;
            };
          }};
}

}  // namespace antiphase
