#include "optim/step_range.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace antiphase {
namespace {

// The N of "max=Nx", if `max` has that form.
std::optional<double> step_multiple(const Options& options) {
  const std::string& text = options.text("max");
  if (!text.ends_with('x')) return std::nullopt;
  return number_in_range("The multiple in max=" + text, text.substr(0, text.size() - 1), 1, 1e6);
}

}  // namespace

std::vector<OptionInfo> with_step_range(std::vector<OptionInfo> own) {
  own.insert(own.end(),
             {{"min", "auto", "the least step: max/100"},
              {"max", "4x", "the greatest step, or a multiple of --step; auto is --step itself"}});
  return own;
}

// A multiple stops at 2/(3·tr R), Kwong and Johnston's bound for a mean-square error that stays
// finite, but is never below the step itself.
StepRange step_range(const Options& options, const StepContext& context) {
  const double start = std::max(context.step, options.number_or("min", 0));
  const std::optional<double> multiple = step_multiple(options);
  const double most =
      multiple
          ? std::max(start, std::min(*multiple * context.step, 2 / (3 * context.hessian_trace)))
          : options.number_or("max", start);
  return {options.number_or("min", most / 100, most), most};
}

double starting_step(const Options& options, double greatest) {
  return greatest / step_multiple(options).value_or(1);
}

}  // namespace antiphase
