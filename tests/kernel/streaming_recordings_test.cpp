#include <cmath>

#include "antiphase/kernel/streaming.hpp"
#include "io/input.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

class StreamingRecordings : public WithRealData {
 protected:
  // The fall in power over a whole clip, with the documented step, ε and block.
  static double reduction_db(const std::string& clip, Index taps) {
    constexpr Index kBlock = 64;
    const Signal far = read_all(io::open_signal(data(clip + "_far.wav")).source),
                 mic = read_all(io::open_signal(data(clip + "_mic.wav")).source);
    const std::vector<float> x(far.values.begin(), far.values.end());
    kernel::StreamingFilter<float> filter(
        {.taps = taps, .step = 0.5, .eps = 1e-3, .block = kBlock});
    std::vector<float> buffer(kBlock);
    double heard = 0, left = 0;
    for (Index start = 0; start + kBlock <= std::min(far.frames, mic.frames); start += kBlock) {
      filter.process(std::span(x).subspan(start, kBlock), buffer);
      for (Index n = 0; n < kBlock; ++n) {
        buffer[n] = static_cast<float>(mic(start + n, 0) - buffer[n]);
        heard += mic(start + n, 0) * mic(start + n, 0);
        left += buffer[n] * buffer[n];
      }
      filter.adapt(buffer);
    }
    return 10 * std::log10(heard / left);
  }
};

TEST_F(StreamingRecordings, DoesNoHarmEvenWhereTheTapsMissTheEcho) {
  for (const char* clip : {"echo/dt_QtLE", "echo/dtmove_QtLE", "echo/fst_longdelay", "echo/nst",
                           "calls/phone", "calls/challenge_late"})
    EXPECT_GT(reduction_db(clip, 256), -1) << clip;
}

TEST_F(StreamingRecordings, CancelsRealDevices) {
  for (const auto& [clip, least] :
       {std::pair{"echo/fst_drift", 5}, {"calls/challenge_still", 3}, {"calls/smart_speaker", 9}})
    EXPECT_GT(reduction_db(clip, 2048), least) << clip;
}

}  // namespace
}  // namespace antiphase::test
