#include "antiphase/adapt/kernel_adapter.hpp"

#include "antiphase/kernel/fxlms.hpp"

namespace antiphase {

std::string kernel_gap(const FilterSpec& spec) {
  if (spec.model.name() != "fir") return "the model " + spec.model.name();
  if (spec.loss.name() != "squared") return "the loss " + spec.loss.name();
  for (const auto& regularizer : spec.regularizers) {
    if (regularizer.name() != "l2") return "the regularizer " + regularizer.name();
  }
  if (spec.optimizer.name() != "sgd") return "the optimizer " + spec.optimizer.name();
  return spec.optimizer.options.number("momentum") > 0 ? "momentum" : "";
}

template <class T>
std::unique_ptr<kernel::Filter<T>> make_kernel_filter(const FilterSpec& spec, double step) {
  kernel::FxlmsOptions options{.references = spec.references,
                               .taps = spec.taps,
                               .estimate = spec.estimate,
                               .step = step,
                               .eps = spec.eps,
                               .block = spec.block};
  for (const auto& regularizer : spec.regularizers)
    options.l2 += regularizer.options.number("weight");
  return std::make_unique<kernel::Fxlms<T>>(options);
}

template std::unique_ptr<kernel::Filter<float>> make_kernel_filter(const FilterSpec&, double);
template std::unique_ptr<kernel::Filter<double>> make_kernel_filter(const FilterSpec&, double);

}  // namespace antiphase
