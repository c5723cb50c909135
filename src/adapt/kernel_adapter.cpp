#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/kernel/gradient_filter.hpp"
#include "antiphase/kernel/rls.hpp"
#include "antiphase/kernel/short_lms.hpp"
#include "antiphase/optim/kernel_rules.hpp"

namespace antiphase {
namespace {

// The whole gradient costs (M + 1)·B products a weight in each block. By FFT, autograd takes the
// time of about 200 a weight, and of three million more.
bool autograd_is_faster(const FilterSpec& spec) {
  return static_cast<double>(spec.sizes(1).linear_weights()) *
             static_cast<double>((spec.mics() + 1) * spec.block - 200) >
         3e6;
}

std::string model_gap(const FilterSpec& spec, bool direct) {
  const std::string& model = spec.model.name();
  if (model != "subband" && model != "anfis") return "the model " + model;
  if (spec.optimizer.name() != (model == "anfis" ? "rls" : "kalman") || spec.frozen)
    return "the model " + model + " with this optimizer, or frozen";
  if (model == "subband") return "";
  const std::string layout =
      spec.model.options.choice("layout", {"parallel", "before", "after", "pure"});
  if (layout == "before" || layout == "after") return "anfis:layout=" + layout;
  return direct && spec.estimate.is_identity() && spec.block == 1 && !spec.weighting &&
                 !spec.modelling
             ? ""
             : "anfis with a secondary path or blocks";
}

std::string optimizer_gap(const FilterSpec& spec) {
  const std::string& optimizer = spec.optimizer.name();
  if (optimizer == "sgd" || is_adam(spec)) {
    if (is_adam(spec) && spec.optimizer.options.flag("amsgrad")) return "amsgrad";
    return needs_whole_gradient(spec) && autograd_is_faster(spec)
               ? "momentum, Adam or L1 in blocks this long, where autograd is faster"
               : "";
  }
  if (spec.penalty("l1") > 0) return "L1 with " + optimizer;
  if (optimizer == "vss")
    return spec.mic_weights.empty() && spec.loss.name() == "squared"
               ? ""
               : "vss with --mic-weights or another loss";
  if (optimizer != "gass" && optimizer != "rls") return "the optimizer " + optimizer;
  const bool plain = spec.estimate.is_identity() && !spec.modelling && spec.block == 1 &&
                     spec.regularizers.empty();
  return plain ? "" : optimizer + " with a secondary path, blocks or a regularizer";
}

}  // namespace

bool is_adam(const FilterSpec& spec) {
  return spec.optimizer.name() == "adam" || spec.optimizer.name() == "adamw";
}

bool is_plain_fxlms(const FilterSpec& spec) {
  return spec.model.name() == "fir" && spec.optimizer.name() == "sgd" &&
         !needs_whole_gradient(spec);
}

bool needs_whole_gradient(const FilterSpec& spec) {
  return is_adam(spec) || spec.penalty("l1") > 0 ||
         (spec.optimizer.name() == "sgd" && momentum_rule(spec.optimizer.options).beta > 0);
}

std::string kernel_gap(const FilterSpec& spec, bool direct) {
  if (spec.frozen && spec.model.name() == "fir") return "";
  if (spec.saturation) return "saturation in the estimate";
  if (spec.model.name() != "fir") return model_gap(spec, direct);
  if (spec.schedule) return "a schedule";
  if (spec.clip) return "clipping";
  if (spec.loss.name() != "squared" && !slope_of_loss(spec))
    return "a loss of y or w, or one that mixes each error with all";
  for (const auto& regularizer : spec.regularizers) {
    if (regularizer.name() != "l2" && regularizer.name() != "l1")
      return "the regularizer " + regularizer.name();
  }
  return optimizer_gap(spec);
}

template <class T>
std::unique_ptr<kernel::Filter<T>> make_kernel_filter(const FilterSpec& spec, double step,
                                                      bool frozen) {
  if (frozen)
    return std::make_unique<kernel::Fxlms<T>>(
        kernel::FxlmsOptions{.references = spec.references,
                             .taps = spec.taps,
                             .estimate = FirMatrix(spec.mics(), spec.sources(), 1)});
  const std::string& optimizer = spec.optimizer.name();
  const Options& chosen = spec.optimizer.options;
  if (optimizer == "rls") {
    kernel::RlsOptions options = rls_options(chosen, spec.levels, spec.references * spec.taps);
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
                               .l2 = spec.penalty("l2"),
                               .block = spec.block};
  if (needs_whole_gradient(spec)) {
    kernel::DescentOptions descent{.step = step, .l1 = spec.penalty("l1"), .l2 = options.l2};
    if (is_adam(spec))
      descent.rule = adam_rule(chosen, optimizer == "adamw" ? chosen.number("decay") : 0);
    else
      descent.rule = momentum_rule(chosen);
    return std::make_unique<kernel::GradientFilter<T>>(options, descent);
  }
  // It adds the error to y and takes it off again, which would round away a slope in other units.
  const bool plain_error =
      spec.loss.name() == "squared" && spec.mic_weights.empty() && !spec.weighting;
  if (plain_error && optimizer == "sgd" && spec.block == 1 && spec.estimate.is_identity() &&
      spec.sizes(1).linear_weights() <= kernel::ShortLms<T>::kMostWeights)
    return std::make_unique<kernel::ShortLms<T>>(options);
  if (optimizer == "vss") options.rule = variable_step_rule(chosen, spec.step_context(step));
  if (optimizer == "gass") options.rule = gradient_adaptive_rule(chosen, spec.step_context(step));
  return std::make_unique<kernel::Fxlms<T>>(options);
}

template std::unique_ptr<kernel::Filter<float>> make_kernel_filter(const FilterSpec&, double, bool);
template std::unique_ptr<kernel::Filter<double>> make_kernel_filter(const FilterSpec&, double,
                                                                    bool);

}  // namespace antiphase
