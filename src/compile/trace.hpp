#pragma once

#include "compile/program.hpp"
#include "compile/recording.hpp"

namespace antiphase::compile {

/// Torch code that is called again and again with tensors of the same shapes. All its state must be
/// in tensors that it updates in place, or in histories that it extends with `cat`.
struct Step {
  struct Stage {
    /// It may return an undefined tensor.
    std::function<torch::Tensor(const torch::Tensor&)> run;
    /// The input's shape, and the RMS of each of its channels, for the noise that it is tried on.
    std::vector<Index> shape;
    std::vector<double> levels;
    /// What exported code calls the input and the output.
    std::string_view input_name = {}, output_name = {};
  };

  std::vector<Stage> stages;
  /// The type of the inputs and outputs.
  torch::Dtype interface = torch::kFloat64;
  /// Runs before the last stage. It gives, as float64 tensors, the numbers that the host is about
  /// to work out for this step, such as the learning rate.
  std::function<std::vector<torch::Tensor>()> mirrors = [] { return std::vector<torch::Tensor>(); };
  /// Changes the learning rate, to show which numbers depend on it. A second call undoes that.
  std::function<void()> change_rate = [] {};
  /// Whether a schedule never changes it.
  bool rate_is_fixed = true;
};

/// Gaussian noise in float64, with this RMS in each channel of its last axis.
torch::Tensor noise(torch::IntArrayRef shape, const std::vector<double>& levels, Index seed);

/// A step as an optimized graph, which starts from the state that the torch code had.
class Trace {
 public:
  /// Runs the step a few times on noise, so the torch code's own state is spent afterwards. Throws
  /// `Unsupported` if it cannot be compiled safely.
  explicit Trace(const Step& step);

  const std::shared_ptr<Graph>& graph() const { return graph_; }
  /// How many ATen operations an eager step makes, views aside.
  Index operations() const { return operations_; }
  /// The buffer of a tensor that the step changes and keeps. Null for any other.
  Buffer* buffer_of(const torch::Tensor& tensor) const;

  /// Throws `Unsupported` unless `program`, from the graph's first state, gives the outputs that
  /// the torch code gave. It needs an interface of float64.
  void check(Program program) const;
  /// Copies a program's state into the torch code's tensors.
  void store(const Program& program) const;

 private:
  struct Call {
    Index stage;
    torch::Tensor input, output;
  };

  std::shared_ptr<Graph> graph_;
  Index operations_ = 0;
  std::vector<Call> calls_;
  std::map<Index, Memory> homes_;  // of the buffers that are kept
};

}  // namespace antiphase::compile
