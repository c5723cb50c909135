#include "models/anfis.hpp"

#include <numeric>

#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

constexpr double kInitialSlope = 2;

}  // namespace

Index AnfisShape::rules() const {
  return std::accumulate(counts.begin(), counts.end(), Index{1}, std::multiplies());
}

Premises::Premises(const AnfisShape& shape, const torch::TensorOptions& options) {
  std::vector<Index> first{0};
  std::partial_sum(shape.counts.begin(), shape.counts.end(), std::back_inserter(first));
  const Index total = first.back();
  Signal owner(shape.inputs(), total), member(total, shape.rules()), place(1, total),
      spacing(1, total);
  for (Index input = 0; input < shape.inputs(); ++input) {
    const auto gaps = static_cast<double>(shape.counts[input] - 1);
    for (Index i = 0; i < shape.counts[input]; ++i) {
      owner(input, first[input] + i) = 1;
      place(0, first[input] + i) = gaps > 0 ? static_cast<double>(i) / gaps : 0.5;
      spacing(0, first[input] + i) = 1 / std::max(gaps, 1.0);
    }
  }
  for (Index rule = 0; rule < member.channels; ++rule) {
    const std::vector<Index> premise = rule_premise(shape.counts, rule);
    for (Index input = 0; input < shape.inputs(); ++input)
      member(first[input] + premise[input], rule) = 1;
  }
  owner_ = register_buffer("owner", to_tensor(owner, options));
  member_ = register_buffer("member", to_tensor(member, options));
  place_ = register_buffer("place", to_tensor(place, options));
  spacing_ = register_buffer("spacing", to_tensor(spacing, options));

  const auto filled = [&](double value) {
    return torch::full({shape.runs, shape.systems, 1, total}, value, options);
  };
  centre = register_parameter("centre", filled(0));
  width = register_parameter("width", filled(1));
  if (shape.membership == MembershipShape::kBell)
    slope = register_parameter("slope", filled(kInitialSlope));
  initial_centre = register_buffer("initial_centre", filled(0));
  initial_width = register_buffer("initial_width", filled(1));
}

void Premises::spread(const torch::Tensor& low, const torch::Tensor& high) {
  const torch::NoGradGuard no_grad;
  const torch::Tensor range = per_membership(high - low);
  // A bell is one half at one width from its centre, and a Gaussian at √(2 ln 2) widths.
  const double half_at = slope.defined() ? 1 : std::sqrt(2 * std::numbers::ln2);
  centre.copy_(initial_centre.copy_(per_membership(low) + range * place_));
  width.copy_(initial_width.copy_(range * spacing_ / (2 * half_at)));
}

torch::Tensor Premises::forward(const torch::Tensor& inputs) {
  const torch::Tensor u = (per_membership(inputs) - centre) / width;
  const torch::Tensor square = u * u;
  // log 1/(1 + (u²)ᵇ) = log σ(−b·log u²)
  const torch::Tensor log_memberships =
      slope.defined() ? torch::log_sigmoid(-slope * square.clamp_min(kLeastOffsetSquare).log())
                      : square * -0.5;
  return log_memberships.matmul(member_).softmax(-1);
}

Consequents::Consequents(const AnfisShape& shape, const torch::TensorOptions& options)
    : coefficients(register_parameter(
          "coefficients", torch::zeros({shape.runs, shape.systems,
                                        shape.rules() * (shape.inputs() + 1), shape.outputs},
                                       options))) {}

torch::Tensor Consequents::regressors(const torch::Tensor& strengths, const torch::Tensor& inputs) {
  return (strengths.unsqueeze(-1) * torch::constant_pad_nd(inputs, {0, 1}, 1).unsqueeze(-2))
      .flatten(-2);
}

torch::Tensor Consequents::forward(const torch::Tensor& strengths, const torch::Tensor& inputs) {
  return regressors(strengths, inputs).matmul(coefficients);
}

Anfis::Anfis(const AnfisShape& shape, const torch::TensorOptions& options)
    : shape(shape),
      premises(register_module("premises", std::make_shared<Premises>(shape, options))),
      consequents(register_module("consequents", std::make_shared<Consequents>(shape, options))) {
  const torch::Tensor edge = torch::full({shape.inputs()}, 1.5, options);
  premises->spread(-edge, edge);
}

torch::Tensor Anfis::forward(const torch::Tensor& inputs) {
  return consequents->forward(premises->forward(inputs), inputs);
}

FuzzySystem Anfis::describe(Index run, Index system, const std::vector<double>& input_scales,
                            double output_scale) const {
  const auto values = [&](const torch::Tensor& tensor) {
    return to_array(tensor[run][system]).values;
  };
  const std::vector<double> centres = values(premises->centre), widths = values(premises->width);
  const std::vector<double> first_centres = values(premises->initial_centre),
                            first_widths = values(premises->initial_width);
  const std::vector<double> slopes =
      premises->slope.defined() ? values(premises->slope) : std::vector<double>(centres.size());

  FuzzySystem result;
  result.shape = shape.membership;
  result.outputs.resize(shape.outputs);
  for (Index input = 0, at = 0; input < shape.inputs(); ++input) {
    FuzzyInput& described = result.inputs.emplace_back();
    const double scale = input_scales[input];
    for (Index i = 0; i < shape.counts[input]; ++i, ++at) {
      described.memberships.push_back({scale * centres[at], scale * widths[at], slopes[at]});
      described.initial.push_back(
          {scale * first_centres[at], scale * first_widths[at], kInitialSlope});
    }
  }
  result.consequents = {{shape.rules(), shape.inputs() + 1, shape.outputs},
                        values(consequents->coefficients)};
  for (Index i = 0; i < std::ssize(result.consequents.values); ++i) {
    const Index input = i / shape.outputs % (shape.inputs() + 1);
    result.consequents.values[i] *=
        output_scale / (input < shape.inputs() ? input_scales[input] : 1);
  }
  return result;
}

}  // namespace antiphase
