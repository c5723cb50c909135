#include "echo/linear_canceller.hpp"

#include <utility>

#include "echo/path_taps.hpp"

namespace antiphase::echo {
namespace {

// How many times as much as the filter a single tap must cancel, to replace the filter or to move
// it.
constexpr float kToReplace = 2, kToMove = 0.5;

// The defaults of the `kalman` optimizer, which are stated for a hop of 8 ms.
kernel::KalmanOptions kalman_options(const EchoCancellerOptions& options, const Framing& framing) {
  const Index frames = framing.frames_in(options.tail_ms / 1000);
  const double pace = framing.hop_seconds() / 0.008;
  return {.bins = framing.bins(),
          .references = options.loudspeakers,
          .mics = options.microphones,
          .frames = frames,
          .drift = 0.001 * pace,
          .smoothing = std::pow(0.8, pace),
          .floor = kTinyPower,
          .block = options.covariance_frames * options.loudspeakers,
          .prior = std::vector<double>(options.microphones * frames * options.loudspeakers)};
}

}  // namespace

LinearCanceller::LinearCanceller(const EchoCancellerOptions& options, const Framing& framing)
    : framing_(framing),
      longest_delay_(std::lround(options.longest_delay_ms / 1000 * framing.rate)),
      transform_(framing),
      finder_(framing, options.loudspeakers, options.microphones, longest_delay_),
      drift_(framing, options.microphones),
      filter_(kalman_options(options, framing), PathLearner::replayed_frames(framing)),
      references_(framing, options.loudspeakers, longest_delay_, filter_.history()),
      heard_(options.microphones, Spectrum(framing.bins())),
      echoes_(heard_),
      errors_(heard_) {
  for (Index mic = 0; mic < options.microphones; ++mic)
    learners_.emplace_back(framing, mic, options.loudspeakers, filter_.frames());
}

PathLearner::Context LinearCanceller::context() {
  const Index lead = std::lround((delay_ - alignment_) / static_cast<double>(framing_.hop));
  return {filter_, references_, std::clamp<Index>(lead, 0, filter_.frames() - 1)};
}

FirMatrix LinearCanceller::taps() const {
  FirMatrix taps = taps_of(filter_, framing_, alignment_);
  if (!found_) std::ranges::fill(taps.values, 0);
  return taps;
}

void LinearCanceller::expect(const ExpectedEcho& expected) {
  finder_.expect();
  drift_.expect(1e-6 * expected.drift_ppm);
  move_to(expected.delay_ms / 1000 * framing_.rate);
  for (Index mic = 0; mic < filter_.mics(); ++mic) {
    learners_[mic].expect(
        context(),
        std::span(expected.power_gains).subspan(mic * filter_.references(), filter_.references()));
  }
}

// The filter loses nothing by moving to an echo that it has learnt, and only the end of its tail by
// moving to one that comes just before its start.
bool LinearCanceller::can_follow(Index lag) const {
  const Index frame = lag - std::lround(alignment_ / static_cast<double>(framing_.hop));
  return std::abs(frame - filter_.first_peak()) <= 1 ||
         (frame <= 0 && -frame < filter_.frames() / 4 && finder_.cancels_more(kToMove));
}

void LinearCanceller::align(Index age) {
  references_.align(age, alignment_ - drift() * static_cast<double>(age * framing_.hop),
                    transform_);
  filter_.push(references_.spectra());
}

// A filter that has run moves by whole frames, so that it keeps what it has learnt.
void LinearCanceller::move_to(double delay) {
  const auto hop = static_cast<double>(framing_.hop);
  const double wanted = std::max(delay - Framing::kLeadFrames * hop, 0.0);
  delay_ = delay;
  if (found_) {
    double frames =
        std::max(std::round((wanted - alignment_) / hop), -std::floor(alignment_ / hop));
    // One frame of spare lead costs little, and a wavering delay then does not shake the filter.
    if (frames == 1) frames = 0;
    filter_.shift(std::lround(frames));
    alignment_ = std::max(alignment_ + frames * hop, 0.0);
  } else {
    alignment_ = wanted;
  }
  found_ = true;
  for (Index age = filter_.history(); age > 0; --age) align(age);
}

bool LinearCanceller::follow_delay() {
  const std::optional<Index> lag = finder_.push(references_.spectra(), heard_, delay());
  if (!lag) {
    if (found_ && finder_.was_wrong()) {
      found_ = false;
      on_hold_ = true;
      for (Spectrum& echo : echoes_) echo.clear();
    }
    return false;
  }
  // An echo that comes back at the same lag was no coincidence, so its filter goes on.
  const double distance = static_cast<double>(*lag) - delay_ / static_cast<double>(framing_.hop);
  if (std::exchange(on_hold_, false) && std::abs(distance) <= 1) {
    finder_.expect();
    found_ = true;
  }
  const bool restarts = !found_ || (std::abs(distance) > 1 && finder_.cancels_more(kToReplace));
  if (restarts) found_ = false;
  if (restarts || std::abs(distance) <= 1 || can_follow(*lag))
    move_to(finder_.delay_of(*lag, transform_));
  return restarts;
}

void LinearCanceller::process(const float* references, const float* mics) {
  references_.push(references, transform_);
  for (size_t mic = 0; mic < learners_.size(); ++mic)
    heard_[mic] = learners_[mic].push(mics + mic * framing_.hop, transform_);

  const bool restarts = follow_delay();
  if (!found_) {
    errors_ = heard_;
    for (PathLearner& learner : learners_) learner.skip();
    return;
  }

  if (restarts) drift_.reopen();
  align(0);
  for (Index mic = 0; mic < filter_.mics(); ++mic) {
    if (restarts) learners_[mic].restart(context());
    if (learners_[mic].cancel(context(), echoes_[mic], errors_[mic]))
      drift_.observe(mic, echoes_[mic], errors_[mic], transform_.frequencies());
  }
  finder_.compare(echoes_, heard_);
  const double slide = drift_.advance(-alignment_);
  delay_ = std::max(finder_.refine(delay_, transform_).value_or(delay_) + slide, 0.0);
  alignment_ = std::min(alignment_ + slide, static_cast<double>(longest_delay_));
}

}  // namespace antiphase::echo
