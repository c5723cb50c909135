#include <complex>
#include <numbers>

#include "antiphase/models/tensors.hpp"
#include "models/filterbank.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/targets.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using Complex = std::complex<double>;

TEST(Filterbank, SynthesisUndoesAnalysis) {
  const Subbands bands{24};
  const Filterbank filterbank(bands, torch::kFloat64);
  const torch::Tensor signal = torch::randn({2, 20 * bands.hop, 3}, torch::kFloat64);
  const torch::Tensor difference = filterbank.synthesize(filterbank.analyze(signal)) - signal;
  EXPECT_LT(difference.slice(1, bands.look_ahead(), -bands.look_ahead()).abs().max().item<double>(),
            1e-12);
}

// The Kalman filter of docs/echo-cancellation.md for one microphone, with plain loops and a plain
// DFT.
class TextbookKalman {
 public:
  static constexpr Index kHop = 8, kWindow = 32, kBins = 17, kFrames = 8, kLead = 2;

  TextbookKalman(const Problem& problem, Index mic, Index frames_in_block)
      : problem_(problem), mic_(mic), frames_in_block_(frames_in_block) {
    const auto power = [](const Signal& signal, Index channel) {
      return energy(signal.select(std::vector{channel}).values) /
             static_cast<double>(signal.frames);
    };
    floor_ = 1e-10 * energy(problem.disturbance.values) /
             static_cast<double>(problem.disturbance.values.size());
    for (Index i = 0; i < size(); ++i) {
      const Index age = i % kFrames - kLead;
      prior_.push_back(age < 0 ? std::pow(0.3, -age) : std::pow(0.8, age));
    }
    const double total = std::reduce(prior_.begin(), prior_.end());
    for (Index i = 0; i < size(); ++i)
      prior_[i] *=
          2 * power(problem.disturbance, mic) / power(problem.reference, i / kFrames) / total;
    for (Band& band : bands_) {
      band.h.resize(size());
      band.p.resize(size() * size());
      for (Index i = 0; i < size(); ++i) band.p[i * size() + i] = prior_[i];
    }
  }

  std::vector<double> errors() {
    const Index frames = problem_.reference.frames;
    std::vector<double> error = problem_.disturbance.select(std::vector{mic_}).values;
    for (Index start = kHop - kWindow; start < frames; start += kHop) {
      likeness_ *= 0.9;
      weight_ *= 0.9;
      for (Index bin = 0; bin < kBins; ++bin) {
        const Complex echo =
            predict(bands_[bin], bin, start) * (bin % (kBins - 1) == 0 ? 1.0 : 2.0);
        for (Index t = std::max<Index>(-start, 0); t < kWindow && start + t < frames; ++t) {
          error[start + t] -= (echo * std::conj(basis(bin, t))).real() * kHop / kWindow;
        }
      }
      const double kept = 1 - 0.25 * std::clamp(likeness_ / (weight_ + 10) - 0.2, 0.0, 1.0);
      for (Band& band : bands_) update(band, kept);
    }
    return error;
  }

 private:
  struct Band {
    std::vector<Complex> x, h, p;
    Complex error;
    double noise = 0;
  };

  Index size() const { return kFrames * problem_.reference.channels; }

  static Complex basis(Index bin, Index t) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(t) / kWindow;
    return std::polar((0.5 - 0.5 * std::cos(angle)) / std::sqrt(0.375 * kWindow),
                      -angle * static_cast<double>(bin));
  }

  static Complex transform(const Signal& signal, Index channel, Index bin, Index start) {
    Complex sum = 0;
    for (Index t = std::max<Index>(-start, 0); t < kWindow && start + t < signal.frames; ++t)
      sum += signal(start + t, channel) * basis(bin, t);
    return sum;
  }

  Complex predict(Band& band, Index bin, Index start) {
    band.x.resize(size());
    Complex echo = 0;
    for (Index i = 0; i < size(); ++i) {
      band.x[i] = transform(problem_.reference, i / kFrames, bin, start - i % kFrames * kHop);
      echo += band.h[i] * band.x[i];
    }
    band.error = transform(problem_.disturbance, mic_, bin, start) - echo;
    band.noise = 0.8 * band.noise + 0.2 * std::norm(band.error);
    likeness_ -= (band.error * std::conj(echo)).real() / (band.noise + std::norm(echo) + floor_);
    weight_ += std::norm(echo) / (band.noise + std::norm(echo) + floor_);
    return echo;
  }

  void update(Band& band, double kept) const {
    std::vector<Complex> z(size());
    double innovation = band.noise + floor_;
    for (Index i = 0; i < size(); ++i) {
      band.p[i * size() + i] += (0.001 + 1 - kept * kept) * std::norm(band.h[i]) + 1e-5 * prior_[i];
      for (Index j = 0; j < size(); ++j) z[i] += band.p[i * size() + j] * std::conj(band.x[j]);
      innovation += (band.x[i] * z[i]).real();
    }
    for (Index i = 0; i < size(); ++i) {
      band.h[i] = kept * (band.h[i] + z[i] * band.error / innovation);
      for (Index j = 0; j < size(); ++j) {
        if (i == j || (frames_in_block_ > 0 &&
                       i % kFrames / frames_in_block_ == j % kFrames / frames_in_block_))
          band.p[i * size() + j] -= z[i] * std::conj(z[j]) / innovation;
      }
    }
  }

  const Problem& problem_;
  Index mic_;
  Index frames_in_block_;  // 0 for a diagonal covariance
  double floor_ = 0, likeness_ = 0, weight_ = 0;
  std::vector<double> prior_;
  std::array<Band, kBins> bands_;
};

TEST(Kalman, MatchesItsTextbookLoopAcrossChunksAndAPathChange) {
  Random random(71);
  Problem problem = echo_problem(random, 2, 3, 20, 4301);
  problem.taps = TextbookKalman::kFrames * TextbookKalman::kHop;
  for (double* value = problem.disturbance.row(2000); value != problem.disturbance.row(4301);
       ++value)
    *value *= -1;
  for (const auto& [form, frames_in_block] :
       {std::pair{"full", 8}, {"blocks", 4}, {"diagonal", 0}}) {
    const std::string optimizer = std::string("kalman:covariance=") + form;
    const std::vector<double> expected = TextbookKalman(problem, 1, frames_in_block).errors();
    const auto check = [&](const Backend& backend, double tolerance) {
      const Signal error =
          solve(setup_of(problem, optimizer, "squared", "subband"), 1, backend).error;
      EXPECT_LT(relative_error(error.select(std::vector<Index>{1}).values, expected), tolerance);
    };
    check(kAutograd64, 1e-9);
    on_every_target([&] {
      check(kKernel64, 1e-9);
      check({}, 1e-4);
    });
  }
}

TEST(SubbandFir, ItsTapsAreTheEchoPathThatItLearnt) {
  Random random(72);
  Problem problem = echo_problem(random, 2, 1, 96, 12000);
  FirMatrix path(1, 2, 96);
  path(0, 0, 27) = 1;
  path(0, 1, 42) = -0.5;
  problem.disturbance = textbook_convolve(path, problem.reference);
  EXPECT_LT(
      relative_error(
          solve(setup_of(problem, "kalman", "squared", "subband"), 1, kAutograd64).weights.values,
          path.values),
      0.03);
}

}  // namespace
}  // namespace antiphase::test
