#include "echo/transform.hpp"

namespace antiphase::echo {

Transform::Transform(const Framing& framing)
    : hop_(framing.hop),
      fft_(framing.bins()),
      window_(framing.window()),
      frequencies_(framing.bins()),
      places_(framing.bins()),
      signs_(framing.bins()),
      padded_(2 * framing.bins()),
      unsorted_(2 * framing.bins()),
      inverse_(2 * framing.bins()) {
  const auto size = static_cast<double>(framing.window());
  for (Index t = 0; t < framing.window(); ++t) {
    const double hann = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(t) / size);
    window_[t] = static_cast<float>(hann / std::sqrt(0.375 * size));
  }
  for (Index place = 0; place < fft_.bins(); ++place) {
    const double angle = fft_.angle(place);
    const auto bin =
        static_cast<Index>(std::abs(angle) / std::numbers::pi * static_cast<double>(fft_.bins()));
    places_[bin] = static_cast<std::int32_t>(place);
    signs_[bin] = angle < 0 ? 1 : -1;
    frequencies_[bin] = static_cast<float>(framing.frequency(bin));
  }
}

void Transform::analyze(const float* samples, Spectrum& spectrum) {
  const Index bins = fft_.bins();
  std::transform(window_.begin(), window_.end(), samples, padded_.begin(), std::multiplies());
  fft_.forward(padded_.data(), &padded_[bins], unsorted_.data());
  for (Index bin = 0; bin < bins; ++bin) spectrum.re[bin] = unsorted_[places_[bin]];
  for (Index bin = 0; bin < bins; ++bin)
    spectrum.im[bin] = signs_[bin] * unsorted_[bins + places_[bin]];
}

std::span<const float> Transform::invert(const Spectrum& spectrum) {
  const Index bins = fft_.bins();
  for (Index bin = 0; bin < bins; ++bin) {
    unsorted_[places_[bin]] = spectrum.re[bin];
    unsorted_[bins + places_[bin]] = signs_[bin] * spectrum.im[bin];
  }
  fft_.inverse(unsorted_.data(), inverse_.data());
  return inverse_;
}

// The squares of the overlapping windows sum to 1/hop.
void Transform::synthesize(const Spectrum& spectrum, float gain, float* samples) {
  const std::span<const float> frame = invert(spectrum);
  const float scale = gain * static_cast<float>(hop_);
  for (Index t = 0; t < std::ssize(window_); ++t) samples[t] += scale * window_[t] * frame[t];
}

// Multiplies by e^(−iθ). As |θ| ≤ π/2, four terms of each Taylor series are within 1e-3.
void Transform::delay(Spectrum& spectrum, float samples) const {
  for (Index bin = 0; bin < spectrum.bins(); ++bin) {
    const float angle = samples * frequencies_[bin], square = angle * angle;
    const float cosine = 1 - square * (1.0F / 2 - square * (1.0F / 24 - square * (1.0F / 720)));
    const float sine =
        angle * (1 - square * (1.0F / 6 - square * (1.0F / 120 - square * (1.0F / 5040))));
    const float re = spectrum.re[bin], im = spectrum.im[bin];
    spectrum.re[bin] = re * cosine + im * sine;
    spectrum.im[bin] = im * cosine - re * sine;
  }
}

}  // namespace antiphase::echo
