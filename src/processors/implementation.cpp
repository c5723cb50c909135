#include "processors/implementation.hpp"

#include <algorithm>

#include "processors/modelling.hpp"

namespace antiphase {

Implementation cuda_kernel();
Implementation fxlms_kernel();
Implementation rls_kernel();
Implementation kalman_kernel();
Implementation echo_canceller_kernel();
Implementation compiled_step();
Implementation eager_autograd();

const Implementation& implementation_for(const Task& task) {
  const Engine wanted = task.backend.engine;
  if (const Implementation* kernel = wanted == Engine::kKernel ? find_kernel(task) : nullptr)
    return *kernel;
  return *std::ranges::find(implementations(), std::max(wanted, Engine::kCompiled),
                            &Implementation::engine);
}

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> all{
      cuda_kernel(),           fxlms_kernel(),  rls_kernel(),    kalman_kernel(),
      echo_canceller_kernel(), compiled_step(), eager_autograd()};
  return all;
}

const Implementation* find_kernel(const Task& task) {
  const auto found = std::ranges::find_if(implementations(), [&](const Implementation& one) {
    return one.engine == Engine::kKernel && one.is_cuda_kernel == task.backend.cuda_kernel &&
           one.why_unsupported(task).empty();
  });
  return found == implementations().end() ? nullptr : &*found;
}

ClosedLoop make_loop(const Task& task, std::span<const double> steps) {
  const Implementation& chosen = implementation_for(task);
  const auto modelled = [&](double step) { return with_online_modelling(chosen, task, step); };
  return {task.filter.modelling ? one_for_each(steps, modelled) : chosen.make(task, steps),
          task.scene, task.backend.float64};
}

std::string first_unsupported(const std::vector<std::string>& features,
                              std::initializer_list<std::string_view> supported) {
  const auto found = std::ranges::find_if(features, [&](const std::string& feature) {
    return std::ranges::count(supported, feature) == 0;
  });
  return found == features.end() ? "" : "it does not cover " + *found;
}

}  // namespace antiphase
