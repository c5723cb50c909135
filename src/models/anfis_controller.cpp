#include "models/anfis_controller.hpp"

#include <fmt/format.h>

#include "antiphase/models/tensors.hpp"

namespace antiphase {

AnfisController::AnfisController(const Settings& settings, const ModelContext& context)
    : settings_(settings),
      longest_lag_(std::ranges::max(settings.lags)),
      anfis_(register_module("anfis", std::make_shared<Anfis>(settings.shape, context.tensors))) {
  const Levels& levels = context.levels;
  const std::vector<double> input_scales = settings.layout == Layout::kAfter
                                               ? std::vector(context.sources, levels.output)
                                               : levels.reference;
  // In a cascade it passes a signal on at its level. Otherwise its consequents are gains from
  // reference to output, like the taps beside them, so that one step suits both.
  const std::vector<double> output_scales =
      cascaded() ? input_scales : std::vector(context.sources, levels.mean_reference());
  const auto buffer = [&](const char* name, const std::vector<double>& values) {
    return register_buffer(name, to_tensor(Array{{std::ssize(values)}, values}, context.tensors));
  };
  input_scale_ = buffer("input_scale", input_scales);
  output_scale_ = buffer("output_scale", output_scales);
  if (settings.layout != Layout::kPure) {
    fir_ = register_module("fir",
                           std::make_shared<Fir>(context.runs, context.references, context.sources,
                                                 context.taps, context.tensors));
  }
  // A cascade starts as the identity. At zero, neither half would have a gradient.
  if (cascaded())
    anfis_->consequents->coefficients.detach()
        .unflatten(2, {settings.shape.rules(), -1})
        .select(3, 0)
        .fill_(1);
}

Index AnfisController::history() const {
  const Index linear = fir_ ? fir_->history() : 0;
  return cascaded() ? linear + longest_lag_ : std::max(linear, longest_lag_);
}

torch::Tensor AnfisController::lagged(const torch::Tensor& window) const {
  const torch::Tensor scaled = window / input_scale_;
  std::vector<torch::Tensor> delayed;
  delayed.reserve(settings_.lags.size());
  for (const Index lag : settings_.lags)
    delayed.push_back(scaled.narrow(1, longest_lag_ - lag, window.size(1) - longest_lag_));
  const torch::Tensor stacked = torch::stack(delayed, 3);  // [run, T, channel, lag]
  return cascaded() ? stacked.transpose(1, 2) : stacked.flatten(2).unsqueeze(1);
}

torch::Tensor AnfisController::fuzzy(const torch::Tensor& window) {
  return anfis_->forward(lagged(window)).transpose(1, 2).flatten(2) * output_scale_;
}

torch::Tensor AnfisController::forward(const torch::Tensor& window) {
  if (settings_.layout == Layout::kBefore) return fir_->forward(fuzzy(window));
  if (settings_.layout == Layout::kAfter) return fuzzy(fir_->forward(window));
  const Index count = window.size(1) - history();
  const torch::Tensor output = fuzzy(last_frames(window, longest_lag_ + count));
  return fir_ ? output + fir_->forward(last_frames(window, fir_->history() + count)) : output;
}

torch::Tensor AnfisController::weights() const {
  const torch::Tensor coefficients = anfis_->consequents->coefficients.flatten(1);
  return fir_ ? torch::cat({coefficients, fir_->weights()}, 1) : coefficients;
}

// In a cascade RLS takes every parameter, from a tight prior, since it starts near the answer.
// Rules that seldom fire must not grow uncertain beyond their prior, or they leap when they do.
std::vector<ParameterGroup> AnfisController::groups() const {
  constexpr double kHeadroom = 2;
  const double prior = cascaded() ? 0.1 : 10;
  std::vector<ParameterGroup> all{{.tensors = anfis_->premises->parameters(),
                                   .are_gains = false,
                                   .step = settings_.premise_step,
                                   .prior = cascaded() ? std::optional(prior) : std::nullopt,
                                   .headroom = kHeadroom},
                                  {.tensors = anfis_->consequents->parameters(),
                                   .are_gains = !cascaded(),
                                   .prior = prior,
                                   .headroom = kHeadroom}};
  if (fir_)
    all.push_back(
        {.tensors = fir_->parameters(), .prior = cascaded() ? 1 : prior, .headroom = kHeadroom});
  return all;
}

std::vector<FuzzySystem> AnfisController::fuzzy_systems(Index run) const {
  // x is a reference, u the FIR filter's output, v its input, and y an output.
  const char* input_letter = settings_.layout == Layout::kAfter ? "u" : "x";
  const char* output_letter = settings_.layout == Layout::kBefore ? "v" : "y";
  const Index lags = std::ssize(settings_.lags);
  const Index inputs = settings_.shape.inputs();
  const std::vector<double> input_scales = to_array(input_scale_).values;
  const std::vector<double> output_scales = to_array(output_scale_).values;
  std::vector<FuzzySystem> systems;
  for (Index system = 0; system < settings_.shape.systems; ++system) {
    std::vector<double> scales(inputs);
    for (Index i = 0; i < inputs; ++i) scales[i] = input_scales[system + i / lags];
    FuzzySystem& described =
        systems.emplace_back(anfis_->describe(run, system, scales, output_scales[system]));
    for (Index i = 0; i < inputs; ++i) {
      described.inputs[i].name =
          fmt::format("{}{}_lag{}", input_letter, system + i / lags + 1, settings_.lags[i % lags]);
    }
    for (Index i = 0; i < std::ssize(described.outputs); ++i)
      described.outputs[i] = fmt::format("{}{}", output_letter, system + i + 1);
    described.stands_alone = !fir_;
  }
  return systems;
}

void AnfisController::learn_offline(const torch::Tensor& reference, const torch::Tensor& target,
                                    Index epochs) {
  const auto precision = input_scale_.scalar_type();
  to(torch::kFloat64);
  const auto window = [&](Index history) {
    return torch::constant_pad_nd(reference, {0, 0, history, 0});
  };
  HybridData data{.inputs = lagged(window(longest_lag_)),
                  .target = target.unsqueeze(1),
                  .input_scale = input_scale_.repeat_interleave(std::ssize(settings_.lags)),
                  .output_scale = output_scale_[0],
                  .linear = {}};
  if (fir_)
    data.linear =
        window(fir_->history()).unfold(1, fir_->history() + 1, 1).mT().flatten(2).unsqueeze(1);
  const torch::Tensor taps = learn_hybrid(*anfis_, data, settings_.hybrid, epochs);
  if (fir_) fir_->row().detach().copy_(taps.flatten(2));
  to(precision);
}

}  // namespace antiphase
