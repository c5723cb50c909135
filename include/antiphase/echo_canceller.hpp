#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

struct EchoCancellerOptions {
  /// In hertz, from 4,000 to 384,000.
  double rate = 16000;
  Index loudspeakers = 1;
  Index microphones = 1;
  /// The most that the output may lag the input, from 16 to 32 ms. A shorter latency cancels less
  /// and takes more time.
  double latency_ms = 32;
  /// The length of the echo that the filter covers.
  double tail_ms = 256;
  /// The longest delay from a loudspeaker's signal to its echo that is searched for.
  double longest_delay_ms = 1000;
  /// The strength of the residual echo suppressor. 0 turns it off. Above 1 it removes more echo,
  /// and more of the near end's voice while both ends talk.
  double suppression = 1;
  /// The filter keeps the covariance between frames within blocks of this many. Larger blocks learn
  /// a little faster; 16 take nearly twice the time.
  Index covariance_frames = 4;
};

/// What a host may know of the echo beforehand.
struct ExpectedEcho {
  double delay_ms = 0;
  double drift_ppm = 0;
  /// The echo's power over its loudspeaker's, as [microphone][loudspeaker]. A rough value will do.
  std::vector<double> power_gains;
};

/// An acoustic echo canceller for a real-time host. It needs no LibTorch.
///
/// It finds and follows the echo's delay and the drift between the clocks, cancels the echo with a
/// Kalman filter in each band, and suppresses what is left. Until it has found an echo, its output
/// is the microphone's signal, unchanged but for the latency.
///
/// The methods marked `noexcept` neither allocate, lock nor throw. One object serves one thread at
/// a time.
class EchoCanceller {
 public:
  /// Throws `InputError` for options that are out of range.
  explicit EchoCanceller(const EchoCancellerOptions& options);
  EchoCanceller(EchoCanceller&&) noexcept;
  EchoCanceller& operator=(EchoCanceller&&) noexcept;
  ~EchoCanceller();

  /// Gives the canceller a head start, so that it cancels from the first frame on. It still follows
  /// the echo from there. Throws `InputError` for values that are out of range.
  void expect(const ExpectedEcho& echo);

  /// Cancels any number of frames; how a signal is cut into calls does not change the output.
  /// Signals are interleaved, as [frame, channel], in any units. `far_end` is what the loudspeakers
  /// play, and `mic` is what the microphones hear meanwhile. `cleaned` receives the result, and
  /// `linear`, unless it is empty, the result before suppression. Either may be the same buffer as
  /// `mic`. A sample that is not finite, or is beyond ±10⁷, counts as zero.
  ///
  /// Returns false, and does nothing, unless all the sizes are the same whole number of frames.
  bool process(std::span<const float> far_end, std::span<const float> mic, std::span<float> cleaned,
               std::span<float> linear = {}) noexcept;

  /// The frames by which both outputs lag `mic`.
  Index latency() const noexcept;
  /// How long after `far_end` its echo starts, or nothing while no echo has been found.
  std::optional<double> delay_ms() const noexcept;
  /// How fast that delay grows, in parts per million.
  double drift_ppm() const noexcept;
  /// How much quieter the linear output has been than the microphones, over about the last second
  /// in which there was an echo. That is the ERLE while the far end talks alone, and less
  /// otherwise.
  double erle_db() const noexcept;

  const EchoCancellerOptions& options() const noexcept;
  /// The echo paths as they stand, [microphone, loudspeaker, tap], with the delay as leading zeros.
  FirMatrix taps() const;
  /// All that the canceller has heard and learnt. After `set_state`, a canceller of the same
  /// release and options continues exactly as this one would. It throws `InputError` for another
  /// size.
  std::vector<double> state() const;
  void set_state(std::span<const double> state);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace antiphase
