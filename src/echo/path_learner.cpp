#include "echo/path_learner.hpp"

#include "kernel/kalman.hpp"

namespace antiphase::echo {
namespace {

// About the time that coherence takes to show an echo. Each call learns only so many past frames,
// which bounds its time.
constexpr double kReplaySeconds = 0.2;
constexpr Index kReplayedEachFrame = 8;
// Frames 20 dB below the loudest recent error come from before the change that reopened the filter.
constexpr float kBeforeOnset = 0.01;
// The prior sums to this many times the gain² that would explain the error. It falls as the power
// does in a room whose reverberation lasts 0.4 s.
constexpr double kPriorMargin = 4, kPriorSeconds = 0.028;
// References 40 dB below their loud passages are silent, and no bin of a microphone is taken to be
// cleaner than 60 dB below its own.
constexpr float kSilent = 1e-4, kNoiseFloor = 1e-6;
// A filter that was opened on hiss starts afresh when the references rise 15 dB above that, unless
// it has cancelled 10 dB meanwhile.
constexpr float kOutgrown = 30, kProven = 0.1;
// A microphone 10 dB below the estimated echo was muted, or missed a bang. The path is kept for as
// long as a bang takes to pass through the filter, twice over.
constexpr float kUnheard = 0.1;
// An adapting filter's error scores about 1, and rarely 2.
constexpr float kLeftoverScore = 2.5;
constexpr double kLeftoverSeconds = 0.3;
// An error beyond this many times the microphone says nothing more about the echo's level.
constexpr float kMostError = 4;
// An estimate that makes a frame this much louder is scaled down to the part that fits.
constexpr float kHarmful = 1.2;

void subtract(const Spectrum& from, const Spectrum& part, Spectrum& rest) {
  std::ranges::transform(from.re, part.re, rest.re.begin(), std::minus());
  std::ranges::transform(from.im, part.im, rest.im.begin(), std::minus());
}

bool are_active(const PathLearner::Context& context, Index age) {
  return std::ranges::any_of(context.references.levels(), [&](const Level& level) {
    return level.mean(age, context.filter.frames() / 2 + 1) >
           kSilent * level.loudest() + kTinyPower;
  });
}

// Of the references whose echo is arriving now, or in their loud passages if that is more.
float reference_level(const PathLearner::Context& context) {
  float sum = 0;
  for (const Level& level : context.references.levels())
    sum += std::max(level.loudest(), level.at(context.lead));
  return sum;
}

}  // namespace

Index PathLearner::replayed_frames(const Framing& framing) {
  return framing.frames_in(kReplaySeconds);
}

PathLearner::PathLearner(const Framing& framing, Index mic, Index references, Index frames)
    : framing_(framing),
      mic_(mic),
      replayed_(replayed_frames(framing)),
      line_(framing, 0),
      recent_(replayed_ + 1, Spectrum(framing.bins())),
      silence_(framing.bins()),
      level_(framing, replayed_ + 1),
      error_level_(level_),
      leftover_(framing, references, 1, 2 * Framing::kLeadFrames, kLeftoverSeconds),
      gains_(references),
      prior_(frames * references) {}

const Spectrum& PathLearner::push(const float* samples, Transform& transform) {
  newest_ = (newest_ + replayed_) % std::ssize(recent_);
  line_.push(samples);
  transform.analyze(line_.window(0), recent_[newest_]);
  level_.push(heard(0).energy());
  return heard(0);
}

void PathLearner::open(const Context& context, std::span<const double> gains) {
  const Index references = std::ssize(gains), frames = context.filter.frames();
  double total = 0;
  for (Index frame = 0; frame < frames; ++frame) {
    const double share =
        kernel::KalmanOptions::prior_share(frame - context.lead, framing_.memory(kPriorSeconds));
    for (Index i = 0; i < references; ++i)
      prior_[(frames - 1 - frame) * references + i] = share * gains[i];
    total += share * static_cast<double>(references);
  }
  for (double& variance : prior_) variance *= kPriorMargin / total;
  context.filter.reopen(mic_, prior_);
  since_opened_ = 0;
  leftover_.clear();
}

void PathLearner::expect(const Context& context, std::span<const double> gains) {
  open(context, gains);
  proven_ = true;
}

void PathLearner::reopen(const Context& context) {
  float loudest = 0;
  for (Index age = 0; age <= replayed_; ++age) loudest = std::max(loudest, error_level_.at(age));
  Index onset = replayed_;
  while (onset > 0 && error_level_.at(onset) < kBeforeOnset * loudest) --onset;

  const double left = error_level_.mean(0, onset + 1);
  // A reference that is quiet just now is judged by how loud it can be.
  float floor = kTinyPower;
  for (const Level& level : context.references.levels())
    floor = std::max(floor, kSilent * level.mean(context.lead, onset + 1));
  std::ranges::transform(context.references.levels(), gains_.begin(), [&](const Level& level) {
    const float played =
        std::max(level.mean(context.lead, onset + 1), kBeforeOnset * level.loudest());
    return played > floor ? left / played : 0;
  });
  open(context, gains_);
  opened_at_ = std::max(opened_at_, reference_level(context));
  backlog_ = onset;
}

void PathLearner::restart(const Context& context) {
  context.filter.clear(mic_);
  error_level_ = level_;
  reopen(context);
}

void PathLearner::learn(const Context& context, Index age) {
  const float floor = kNoiseFloor * level_.loudest() / static_cast<float>(framing_.bins());
  context.filter.learn(mic_, age, floor + kTinyPower);
}

void PathLearner::catch_up(const Context& context, Spectrum& echo) {
  for (Index turn = 0; turn < kReplayedEachFrame && backlog_ > 0; ++turn, --backlog_) {
    if (!are_active(context, backlog_)) continue;
    context.filter.predict(mic_, backlog_, heard(backlog_), echo);
    learn(context, backlog_);
  }
  // The present frame joins the queue.
  if (backlog_ > 0) ++backlog_;
}

bool PathLearner::is_outgrown(const Context& context) {
  proven_ = proven_ || error_level_.mean(0, replayed_) < kProven * level_.mean(0, replayed_);
  return !proven_ && reference_level(context) > kOutgrown * opened_at_;
}

bool PathLearner::is_unheard(float estimated) {
  const Index patience = 2 * std::ssize(prior_) / std::ssize(gains_);
  if (level_.at(0) <= kTinyPower) return true;
  // Only a path that has proved itself is worth keeping against the evidence.
  if (!proven_) return false;
  if (unheard_ < 0) {
    ++unheard_;
    return false;
  }
  // The rest outlasts the lack, because a fading estimate hides in the hiss and is still wrong.
  unheard_ = level_.at(0) < kUnheard * estimated ? unheard_ + 2 : std::max<Index>(unheard_ - 1, 0);
  if (unheard_ > 2 * patience) unheard_ = -patience;
  return unheard_ > 0;
}

void PathLearner::watch_leftover(const Context& context, const Spectrum& error, bool learns) {
  ++since_opened_;
  if (!leftover_.push(context.references.spectra(), {learns ? &error : &silence_, 1})) return;
  if (!learns || since_opened_ < framing_.frames_in(kLeftoverSeconds) ||
      std::ranges::max(leftover_.scores()) < kLeftoverScore)
    return;
  reopen(context);
  // A filter that still cancels has learnt those frames once already.
  if (2 * error_level_.mean(0, replayed_) < level_.mean(0, replayed_)) backlog_ = 0;
}

bool PathLearner::cancel(const Context& context, Spectrum& echo, Spectrum& error) {
  catch_up(context, echo);
  context.filter.predict(mic_, 0, heard(0), echo);
  subtract(heard(0), echo, error);
  const float left = error.energy(), estimated = echo.energy();
  error_level_.push(std::min(left, kMostError * level_.at(0)));
  if (is_outgrown(context)) {
    restart(context);
    echo.clear();
    error = heard(0);
    return false;
  }

  const bool learns = !is_unheard(estimated) && backlog_ == 0 && are_active(context, 0);
  if (learns) learn(context, 0);
  watch_leftover(context, error, learns);

  if (left > kHarmful * level_.at(0)) {
    const float share = std::clamp(heard(0).dot(echo) / (estimated + kTinyPower), 0.0F, 1.0F);
    for (Floats* part : {&echo.re, &echo.im}) {
      for (float& value : *part) value *= share;
    }
    subtract(heard(0), echo, error);
  }
  return learns;
}

}  // namespace antiphase::echo
