#pragma once

#include "antiphase/adapt/filter_spec.hpp"
#include "antiphase/models/controller.hpp"

namespace antiphase {

/// The kernel's form of a model other than FIR, with its optimizer, where e = d − y. Between
/// stretches the weights lie in the controller, which therefore still saves and describes them.
class FusedLoop {
 public:
  virtual ~FusedLoop() = default;

  /// `window` is [run, history + T, reference], and `target` and the result are [run, T, mic].
  virtual torch::Tensor run(const torch::Tensor& window, const torch::Tensor& target) = 0;

  /// The optimizer's state in one run.
  virtual std::vector<double> memory(Index run) const = 0;
  virtual void set_memory(Index run, std::span<const double> memory) = 0;
};

/// `controller` is that of `spec`, which the kernel must cover, and must outlive the loop.
std::unique_ptr<FusedLoop> make_fused_loop(const FilterSpec& spec, Controller& controller,
                                           Index runs);

}  // namespace antiphase
