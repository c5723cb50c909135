#pragma once

#include <span>
#include <variant>
#include <vector>
#include "antiphase/kernel/simd.hpp"

namespace antiphase::kernel {

struct Momentum {
  double beta = 0;
  bool nesterov = false;
};

/// With a `decay`, AdamW.
struct Adam {
  double beta1 = 0.9, beta2 = 0.999, eps = 1e-8, decay = 0;
};

struct DescentOptions {
  double step = 0;
  std::variant<Momentum, Adam> rule = {};
  /// Paid once for each sample.
  double l1 = 0, l2 = 0;
};

/// The updates of `torch::optim::SGD`, `Adam` and `AdamW`, on an array of weights.
template <class T>
class Descent {
 public:
  /// `size` is a multiple of `kMaxLanes`.
  Descent(const DescentOptions& options, Index size);

  /// Starts an update from the gradient of `samples` samples.
  void begin(Index samples);
  /// Applies it to `count` weights from `first`, and clears their gradient, which starts at
  /// `gradient`.
  void apply(T* weights, T* gradient, Index first, Index count);

  /// The count of updates, the means and the mean squares.
  std::vector<double> memory() const;
  void set_memory(std::span<const double> memory);

 private:
  Simd<T> ops_ = simd<T>();
  DescentOptions options_;
  DescentStep<T> step_{};
  double updates_ = 0;
  Buffer<T> moments_;
};

}  // namespace antiphase::kernel
