#include "plant/path_stage.hpp"

#include <algorithm>

#include "dsp/convolver.hpp"

namespace antiphase {
namespace {

// From this many frames in a call, one FFT of them all is cheaper than a sum for each.
constexpr Index kLeastFftStride = 64, kLongestFftBlock = 1024;

template <class Convolver>
class Paths final : public Stage {
 public:
  template <class... Sizes>
  explicit Paths(const FirMatrix& paths, Sizes... sizes)
      : convolver_(paths, sizes...),
        inputs_(paths.inputs),
        outputs_(paths.outputs),
        taps_(paths.taps) {}

  void process(const double* input, double* output, Index frames, Index time) override {
    if (!started_) start(time);
    convolver_.process(input, frames, output);
  }

  // An FFT's rounding depends on all that its frames hold, which reach up to three blocks further.
  Index memory() const override { return taps_ + 3 * convolver_.block(); }

 private:
  // Blocks start at multiples of their length, so that a resumed run rounds as an unbroken one.
  void start(Index time) {
    const Index silence = time & (convolver_.block() - 1);
    std::vector<double> zeros(silence * inputs_), ignored(silence * outputs_);
    convolver_.process(zeros.data(), silence, ignored.data());
    started_ = true;
  }

  Convolver convolver_;
  Index inputs_, outputs_, taps_;
  bool started_ = false;
};

/// Paths that give way to others. The later ones hear every frame, so they ring at once.
class ChangingPaths final : public Stage {
 public:
  ChangingPaths(std::unique_ptr<Stage> before, std::unique_ptr<Stage> after, Index change_at)
      : before_(std::move(before)), after_(std::move(after)), change_at_(change_at) {}

  void process(const double* input, double* output, Index frames, Index time) override {
    after_->process(input, output, frames, time);
    if (time < change_at_)
      before_->process(input, output, std::min(frames, change_at_ - time), time);
  }

  Index memory() const override { return std::max(before_->memory(), after_->memory()); }

 private:
  std::unique_ptr<Stage> before_, after_;
  Index change_at_;
};

template <class T>
std::unique_ptr<Stage> fixed_paths(const FirMatrix& paths, Index stride) {
  if (stride < kLeastFftStride) return std::make_unique<Paths<kernel::LoopConvolver<T>>>(paths);
  return std::make_unique<Paths<kernel::Convolver<T>>>(paths, std::min(stride, kLongestFftBlock));
}

}  // namespace

std::unique_ptr<Stage> make_path_stage(const Route& route, Index stride, bool float64) {
  const auto make = float64 ? fixed_paths<double> : fixed_paths<float>;
  if (!route.later) return make(route.paths, stride);
  return std::make_unique<ChangingPaths>(make(route.paths, stride), make(*route.later, stride),
                                         route.change_at);
}

}  // namespace antiphase
