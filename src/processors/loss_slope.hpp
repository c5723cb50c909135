#pragma once

#include <functional>

#include "adapt/filter_spec.hpp"
#include "compile/program.hpp"

namespace antiphase {

/// The derivative of a loss in each error of one sample. The McFxLMS kernel runs any loss of the
/// errors alone by learning from this in place of e. It is autograd's own backward pass, compiled.
class LossSlope {
 public:
  explicit LossSlope(const FilterSpec& spec);

  /// Whether the loss is a function of each sample's errors alone.
  static bool suits(const FilterSpec& spec);
  /// The slope of the squared loss is the error itself, and a frozen filter needs none.
  static bool is_needed(const FilterSpec& spec) {
    return !spec.frozen && spec.loss.name() != "squared";
  }

  /// Takes and gives one value for each microphone. The result lasts until the next call.
  double* at(const double* errors) {
    if (program_)
      program_->run(0, errors, slopes_.data());
    else
      eager_(errors, slopes_.data());
    return slopes_.data();
  }

  /// Why it could not be compiled, and so is slow. Empty if it was.
  const std::string& why_eager() const { return why_eager_; }

 private:
  std::optional<compile::Program> program_;
  std::function<void(const double* errors, double* slopes)> eager_;
  std::string why_eager_;
  std::vector<double> slopes_;
};

}  // namespace antiphase
