#include <cstdio>
#include <exception>

#include "antiphase/echo_canceller.h"
#include "antiphase/echo_canceller.hpp"

struct antiphase_echo {
  antiphase::EchoCanceller canceller;
};

antiphase_echo_options antiphase_echo_default_options() {
  const antiphase::EchoCancellerOptions usual;
  return {.rate = usual.rate,
          .loudspeakers = static_cast<int>(usual.loudspeakers),
          .microphones = static_cast<int>(usual.microphones),
          .latency_ms = usual.latency_ms,
          .tail_ms = usual.tail_ms,
          .longest_delay_ms = usual.longest_delay_ms,
          .suppression = usual.suppression,
          .covariance_frames = static_cast<int>(usual.covariance_frames)};
}

antiphase_echo* antiphase_echo_create(const antiphase_echo_options* options, char* message,
                                      size_t message_size) {
  try {
    return new antiphase_echo{
        antiphase::EchoCanceller({.rate = options->rate,
                                  .loudspeakers = options->loudspeakers,
                                  .microphones = options->microphones,
                                  .latency_ms = options->latency_ms,
                                  .tail_ms = options->tail_ms,
                                  .longest_delay_ms = options->longest_delay_ms,
                                  .suppression = options->suppression,
                                  .covariance_frames = options->covariance_frames})};
  } catch (const std::exception& error) {
    if (message != nullptr) std::snprintf(message, message_size, "%s", error.what());
    return nullptr;
  }
}

void antiphase_echo_destroy(antiphase_echo* canceller) { delete canceller; }

void antiphase_echo_process(antiphase_echo* canceller, const float* far_end, const float* mic,
                            float* cleaned, float* linear, size_t frames) {
  const antiphase::EchoCancellerOptions& options = canceller->canceller.options();
  const size_t samples = frames * options.microphones;
  canceller->canceller.process({far_end, frames * options.loudspeakers}, {mic, samples},
                               {cleaned, samples}, {linear, linear == nullptr ? 0 : samples});
}

size_t antiphase_echo_latency(const antiphase_echo* canceller) {
  return canceller->canceller.latency();
}

double antiphase_echo_delay_ms(const antiphase_echo* canceller) {
  return canceller->canceller.delay_ms().value_or(-1);
}

double antiphase_echo_drift_ppm(const antiphase_echo* canceller) {
  return canceller->canceller.drift_ppm();
}

double antiphase_echo_erle_db(const antiphase_echo* canceller) {
  return canceller->canceller.erle_db();
}
