// An echo canceller for an audio callback, without LibTorch.
#include <antiphase/kernel/streaming.hpp>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>

int main() try {
  constexpr int kBuffer = 64;
  antiphase::kernel::StreamingFilter<float> canceller(
      {.taps = 256, .step = 0.5, .eps = 1e-3, .block = kBuffer});

  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::array<float, kBuffer> far{}, mic{}, echo{};
  float room = 0, heard = 0, left = 0;
  for (int callback = 0; callback < 250; ++callback) {
    for (int n = 0; n < kBuffer; ++n) {
      far[n] = noise(random);
      room = 0.9F * room + 0.1F * far[n];
      mic[n] = room + 0.001F * noise(random);
      heard += callback >= 200 ? mic[n] * mic[n] : 0;
    }

    // This is all that the callback does.
    canceller.process(far, echo);
    for (int n = 0; n < kBuffer; ++n) mic[n] -= echo[n];
    canceller.adapt(mic);

    for (const float sample : mic) left += callback >= 200 ? sample * sample : 0;
  }
  const float reduction = 10 * std::log10(heard / left);
  std::printf("The echo is %.1f dB down.\n", reduction);
  return reduction > 30 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
