#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "antiphase/core/types.hpp"

namespace antiphase::test {

/// The linear echo canceller of speexdsp, from the system's library if there is one.
class Speex {
 public:
  bool available() const { return library_ != nullptr; }

  /// Cancels 16 kHz audio in frames of 128.
  Signal cancel(const Signal& far, const Signal& mixture, int taps) const {
    constexpr int kFrame = 128, kSetSamplingRate = 24;
    void* state = function<void*(int, int)>("speex_echo_state_init")(kFrame, taps);
    int rate = 16000;
    function<int(void*, int, void*)>("speex_echo_ctl")(state, kSetSamplingRate, &rate);
    const auto process =
        function<void(void*, const int16_t*, const int16_t*, int16_t*)>("speex_echo_cancellation");
    const auto to_integer = [](double value) {
      return static_cast<int16_t>(std::clamp(std::lround(32768 * value), -32768L, 32767L));
    };
    Signal output(round_up(mixture.frames, kFrame), 1);
    std::array<int16_t, kFrame> played{}, heard{}, cleaned{};
    for (Index start = 0; start < mixture.frames; start += kFrame) {
      std::ranges::transform(far.slice(start, kFrame).values, played.begin(), to_integer);
      std::ranges::transform(mixture.slice(start, kFrame).values, heard.begin(), to_integer);
      process(state, heard.data(), played.data(), cleaned.data());
      std::ranges::transform(cleaned, output.row(start),
                             [](int16_t value) { return value / 32768.0; });
    }
    function<void(void*)>("speex_echo_state_destroy")(state);
    return output.slice(0, mixture.frames);
  }

 private:
  template <class Type>
  Type* function(const char* name) const {
    return reinterpret_cast<Type*>(dlsym(library_, name));
  }

  void* library_ = dlopen("libspeexdsp.so.1", RTLD_NOW);
};

}  // namespace antiphase::test
