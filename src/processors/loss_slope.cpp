#include "processors/loss_slope.hpp"

#include "adapt/autograd_adapter.hpp"
#include "compile/trace.hpp"

namespace antiphase {

LossSlope::LossSlope(const FilterSpec& spec) : slopes_(spec.mics()) {
  const auto slope = loss_slope(spec);
  try {
    const compile::Trace trace(
        {.stages = {{slope, {1, 1, spec.mics()}, {spec.levels.disturbance}}}});
    compile::Program program(trace.graph());
    trace.check(program);
    program_ = std::move(program);
  } catch (const compile::Unsupported& reason) {
    why_eager_ = reason.what();
    eager_ = [slope, mics = spec.mics()](const double* errors, double* slopes) {
      const torch::Tensor given = torch::tensor(torch::ArrayRef(errors, mics), torch::kFloat64);
      std::ranges::copy(to_array(slope(given.view({1, 1, mics}))).values, slopes);
    };
  }
}

bool LossSlope::suits(const FilterSpec& spec) {
  const std::shared_ptr<Loss> loss = make_plain_loss(spec);
  return loss->depends_on_errors_alone() && keeps_state_in_tensors(*loss);
}

}  // namespace antiphase
