#include "antiphase/echo_canceller.hpp"

#include "antiphase/core/error.hpp"
#include "dsp/denormals.hpp"
#include "echo/linear_canceller.hpp"
#include "echo/suppressor.hpp"

namespace antiphase {
namespace {

using echo::Floats;

// Larger samples would overflow the products of powers. 24-bit integers are still within it.
constexpr float kLargestSample = 1e7;
constexpr double kErleSeconds = 1;

void check(const char* name, auto value, double least, double most) {
  const bool within = static_cast<double>(value) >= least && static_cast<double>(value) <= most;
  if (!within)
    refuse("The echo canceller's {} must be from {} to {}, not {}.", name, least, most, value);
}

EchoCancellerOptions checked(const EchoCancellerOptions& options) {
  check("rate in Hz", options.rate, 4000, 384000);
  check("number of loudspeakers", options.loudspeakers, 1, 8);
  check("number of microphones", options.microphones, 1, 32);
  check("latency in ms", options.latency_ms, 16, 32);
  check("tail in ms", options.tail_ms, 32, 2000);
  check("longest delay in ms", options.longest_delay_ms, 0, 4000);
  check("suppression", options.suppression, 0, 100);
  check("number of covariance frames", options.covariance_frames, 1, 64);
  return options;
}

}  // namespace

/// Gathers the host's buffers into hops, and turns the spectra of each hop back into samples. Both
/// outputs are the microphone less something, so they are the microphone exactly if that is zero.
class EchoCanceller::Implementation {
 public:
  explicit Implementation(const EchoCancellerOptions& wanted)
      : options(checked(wanted)),
        framing{options.rate, static_cast<Index>(options.rate * options.latency_ms / 1000) /
                                  echo::Framing::kOverlap},
        canceller(options, framing),
        transform_(framing),
        suppressors_(options.suppression > 0 ? options.microphones : 0,
                     echo::Suppressor(framing, options.suppression)),
        removed_(framing.bins()),
        far_(options.loudspeakers * framing.hop),
        mic_(options.microphones * framing.hop),
        linear_(options.microphones * framing.window()),
        suppressed_(linear_.size()) {}

  // The last sample of a hop completes the window whose first sample it is exchanged for.
  void process(const float* far, const float* mic, float* cleaned, float* linear, Index frames) {
    const Index speakers = options.loudspeakers, mics = options.microphones;
    for (Index done = 0, count = 0; done < frames; done += count) {
      count = std::min(frames - done, framing.hop - filled_);
      take(far + done * speakers, speakers, count, far_);
      take(mic + done * mics, mics, count, mic_);
      const bool completes = filled_ + count == framing.hop;
      const auto give = [&](Index from, Index to, Index length) {
        for (Index channel = 0; channel < mics; ++channel) {
          const Index first = channel * framing.window() + from;
          for (Index t = 0; t < length; ++t)
            cleaned[(to + t) * mics + channel] = linear_[first + t] - suppressed_[first + t];
          for (Index t = 0; linear != nullptr && t < length; ++t)
            linear[(to + t) * mics + channel] = linear_[first + t];
        }
      };
      give(filled_ + 1, done, completes ? count - 1 : count);
      filled_ = (filled_ + count) % framing.hop;
      if (completes) {
        process_hop();
        give(0, done + count - 1, 1);
      }
    }
  }

  double erle_db() const { return left_ > 0 ? 10 * std::log10(heard_ / left_) : 0; }

  void visit(echo::State& state) {
    state(canceller, suppressors_, far_, mic_, linear_, suppressed_, filled_, heard_, left_);
  }

  EchoCancellerOptions options;
  echo::Framing framing;
  echo::LinearCanceller canceller;

 private:
  void take(const float* samples, Index channels, Index count, Floats& hop) const {
    for (Index channel = 0; channel < channels; ++channel) {
      float* to = &hop[channel * framing.hop + filled_];
      for (Index t = 0; t < count; ++t) {
        const float sample = samples[t * channels + channel];
        to[t] = std::abs(sample) <= kLargestSample ? sample : 0;
      }
    }
  }

  void process_hop() {
    const kernel::FlushDenormals flush;
    const Index hop = framing.hop, window = framing.window();
    canceller.process(far_.data(), mic_.data());
    for (Index mic = 0; mic < options.microphones; ++mic) {
      float *linear = &linear_[mic * window], *suppressed = &suppressed_[mic * window];
      std::copy_n(&mic_[mic * hop], hop, std::shift_left(linear, linear + window, hop));
      std::fill_n(std::shift_left(suppressed, suppressed + window, hop), hop, 0.0F);
      const echo::Spectrum &echo = canceller.echo(mic), &error = canceller.error(mic);
      if (!suppressors_.empty()) {
        suppressors_[mic].process(echo, error, removed_);
        if (canceller.delay()) transform_.synthesize(removed_, 1, suppressed);
      }
      if (!canceller.delay()) continue;
      transform_.synthesize(echo, -1, linear);
      meter(echo, error);
    }
  }

  // Frames count as far as they hold echo.
  void meter(const echo::Spectrum& echo, const echo::Spectrum& error) {
    const double estimated = echo.energy(), left = error.energy();
    const double weight = framing.hop_seconds() / kErleSeconds * estimated /
                          (estimated + left + echo::kTinyPower) /
                          static_cast<double>(options.microphones);
    heard_ += weight * (std::max(estimated + left + 2 * echo.dot(error), 0.0) - heard_);
    left_ += weight * (left - left_);
  }

  echo::Transform transform_;
  std::vector<echo::Suppressor> suppressors_;
  echo::Spectrum removed_;
  Floats far_, mic_;  // the hop that is being filled, as [channel][time]
  // [mic][time] over the last window, whose first hop is final: the linear output, and what the
  // suppressor takes from it.
  Floats linear_, suppressed_;
  Index filled_ = 0;
  double heard_ = 0, left_ = 0;
};

EchoCanceller::EchoCanceller(const EchoCancellerOptions& options)
    : implementation_(std::make_unique<Implementation>(options)) {}
EchoCanceller::EchoCanceller(EchoCanceller&&) noexcept = default;
EchoCanceller& EchoCanceller::operator=(EchoCanceller&&) noexcept = default;
EchoCanceller::~EchoCanceller() = default;

void EchoCanceller::expect(const ExpectedEcho& echo) {
  check("expected delay in ms", echo.delay_ms, 0, options().longest_delay_ms);
  check("expected drift in ppm", echo.drift_ppm, -1e6 * echo::DriftTracker::kMostDrift,
        1e6 * echo::DriftTracker::kMostDrift);
  for (const double gain : echo.power_gains) check("expected gain", gain, 0, 1e24);
  if (std::ssize(echo.power_gains) != options().microphones * options().loudspeakers)
    refuse("The echo canceller needs one expected gain for each microphone and loudspeaker.");
  implementation_->canceller.expect(echo);
}

FirMatrix EchoCanceller::taps() const { return implementation_->canceller.taps(); }

bool EchoCanceller::process(std::span<const float> far_end, std::span<const float> mic,
                            std::span<float> cleaned, std::span<float> linear) noexcept {
  const Index frames = std::ssize(mic) / options().microphones;
  if (std::ssize(mic) != frames * options().microphones ||
      std::ssize(far_end) != frames * options().loudspeakers || cleaned.size() != mic.size() ||
      (!linear.empty() && linear.size() != mic.size()))
    return false;
  implementation_->process(far_end.data(), mic.data(), cleaned.data(),
                           linear.empty() ? nullptr : linear.data(), frames);
  return true;
}

Index EchoCanceller::latency() const noexcept { return implementation_->framing.window() - 1; }

std::optional<double> EchoCanceller::delay_ms() const noexcept {
  const std::optional<double> samples = implementation_->canceller.delay();
  return samples ? std::optional(1000 * *samples / options().rate) : std::nullopt;
}

double EchoCanceller::drift_ppm() const noexcept {
  return 1e6 * implementation_->canceller.drift();
}

double EchoCanceller::erle_db() const noexcept { return implementation_->erle_db(); }

const EchoCancellerOptions& EchoCanceller::options() const noexcept {
  return implementation_->options;
}

std::vector<double> EchoCanceller::state() const {
  std::vector<double> saved;
  echo::State::saving(saved)(*implementation_);
  return saved;
}

void EchoCanceller::set_state(std::span<const double> state) {
  if (state.size() != this->state().size())
    refuse("This state belongs to an echo canceller with other options, or of another release.");
  echo::State::loading(state)(*implementation_);
}

}  // namespace antiphase
