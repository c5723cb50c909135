#include "antiphase/adapt/kernel_adapter.hpp"

#include "antiphase/kernel/fxlms.hpp"
#include "antiphase/optim/kernel_rules.hpp"

namespace antiphase {

bool is_plain_fxlms(const FilterSpec& spec) {
  return spec.model.name() == "fir" && spec.loss.name() == "squared" &&
         spec.optimizer.name() == "sgd" && spec.optimizer.options.number("momentum") == 0 &&
         spec.penalty("l1") == 0;
}

std::string kernel_gap(const FilterSpec& spec) {
  if (spec.model.name() != "fir") return "the model " + spec.model.name();
  if (spec.frozen) return "";
  if (spec.saturation) return "saturation in the estimate";
  if (spec.schedule) return "a schedule";
  if (spec.clip) return "clipping";
  if (spec.loss.name() != "squared") return "the loss " + spec.loss.name();
  for (const auto& regularizer : spec.regularizers) {
    if (regularizer.name() != "l2") return "the regularizer " + regularizer.name();
  }
  const std::string& optimizer = spec.optimizer.name();
  if (optimizer == "sgd")
    return spec.optimizer.options.number("momentum") > 0 || spec.optimizer.options.flag("nesterov")
               ? "momentum"
               : "";
  if (optimizer == "vss") return spec.mic_weights.empty() ? "" : "vss with --mic-weights";
  if (optimizer != "gass" && optimizer != "rls") return "the optimizer " + optimizer;
  const bool plain = spec.estimate.is_identity() && spec.block == 1 && spec.regularizers.empty();
  return plain ? "" : optimizer + " with a secondary path, blocks or a regularizer";
}

template <class T>
std::unique_ptr<kernel::Filter<T>> make_kernel_filter(const FilterSpec& spec, double step,
                                                      bool frozen) {
  if (frozen) {
    return std::make_unique<kernel::Fxlms<T>>(
        kernel::FxlmsOptions{.references = spec.references,
                             .taps = spec.taps,
                             .estimate = FirMatrix(spec.mics(), spec.sources(), 1)});
  }
  const auto& optimizer = spec.optimizer;
  if (optimizer.name() == "rls") {
    kernel::RlsOptions options =
        fir_rls_options(optimizer.options, spec.levels, spec.references * spec.taps);
    options.references = spec.references;
    options.outputs = spec.sources();
    options.taps = spec.taps;
    return std::make_unique<kernel::Rls<T>>(options);
  }
  kernel::FxlmsOptions options{.references = spec.references,
                               .taps = spec.taps,
                               .estimate = spec.estimate,
                               .step = step,
                               .eps = spec.eps,
                               .block = spec.block};
  for (const auto& regularizer : spec.regularizers)
    options.l2 += regularizer.options.number("weight");
  if (optimizer.name() == "vss")
    options.rule = variable_step_rule(optimizer.options, spec.step_context(step));
  if (optimizer.name() == "gass")
    options.rule = gradient_adaptive_rule(optimizer.options, spec.step_context(step));
  return std::make_unique<kernel::Fxlms<T>>(options);
}

template std::unique_ptr<kernel::Filter<float>> make_kernel_filter(const FilterSpec&, double, bool);
template std::unique_ptr<kernel::Filter<double>> make_kernel_filter(const FilterSpec&, double,
                                                                    bool);

}  // namespace antiphase
