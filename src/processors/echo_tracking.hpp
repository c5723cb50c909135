#pragma once

#include "antiphase/echo_canceller.hpp"

namespace antiphase {

/// How a `kalman` filter runs inside an `EchoCanceller`, which follows the echo's delay.
struct EchoTracking {
  EchoCancellerOptions options;
  /// Empty for a live run, and if looking ahead showed no echo.
  std::optional<ExpectedEcho> head_start = {};
  /// Powers of two that bring signals in extreme units within the canceller's range.
  double reference_gain = 1, mixture_gain = 1;

  EchoCanceller make() const;
  /// Runs frames of both signals through `canceller`. The outputs are in the mixture's units.
  void process(EchoCanceller& canceller, const Signal& reference, const Signal& mixture,
               Signal& cleaned, Signal& linear) const;
};

}  // namespace antiphase
