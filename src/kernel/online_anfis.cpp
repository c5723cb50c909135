#include "antiphase/kernel/online_anfis.hpp"
#include <algorithm>
#include <cmath>
#include <numeric>

namespace antiphase::kernel {
namespace {

std::vector<Index> members_of_rules(const std::vector<Index>& counts) {
  std::vector<Index> members;
  for (Index rule = 0;
       rule < std::reduce(counts.begin(), counts.end(), Index{1}, std::multiplies()); ++rule) {
    Index first = 0;
    for (size_t input = 0; const Index membership : rule_premise(counts, rule)) {
      members.push_back(first + membership);
      first += counts[input++];
    }
  }
  return members;
}

}  // namespace

OnlineAnfis::OnlineAnfis(const AnfisOptions& options)
    : options_(options),
      inputs_(std::ssize(options.counts)),
      memberships_(std::reduce(options.counts.begin(), options.counts.end())),
      members_(members_of_rules(options.counts)),
      rules_(std::ssize(members_) / inputs_),
      solver_(options.rls, rules_ * (inputs_ + 1) + options.rls.references * options.rls.taps),
      premises_(round_up(3 * memberships_, kMaxLanes)),
      gradient_(premises_.size()),
      adam_({options.premise_step, Adam{}}, std::ssize(premises_)),
      values_(inputs_ + 1, 1),
      offsets_(memberships_),
      log_squares_(memberships_),
      log_grades_(memberships_),
      pulls_(memberships_),
      strengths_(rules_),
      shares_(rules_),
      errors_(options.rls.outputs) {
  for (Index input = 0; input < inputs_; ++input)
    owners_.insert(owners_.end(), options.counts[input], input);
}

// The normalised firing strengths, by way of logarithms, as `Premises` has them.
void OnlineAnfis::fire() {
  for (Index i = 0; i < memberships_; ++i) {
    const double u = offsets_[i] = (values_[owners_[i]] - premises(0)[i]) / premises(1)[i];
    if (options_.shape == MembershipShape::kGaussian) {
      log_grades_[i] = -u * u / 2;
      continue;
    }
    log_squares_[i] = std::log(std::max(u * u, kLeastOffsetSquare));
    const double exponent = premises(2)[i] * log_squares_[i];
    log_grades_[i] = -std::max(exponent, 0.0) - std::log(1 + std::exp(-std::abs(exponent)));
  }
  for (Index rule = 0; rule < rules_; ++rule) {
    strengths_[rule] = 0;
    for (Index input = 0; input < inputs_; ++input)
      strengths_[rule] += log_grades_[members_[rule * inputs_ + input]];
  }
  const double strongest = std::ranges::max(strengths_);
  double total = 0;
  for (double& strength : strengths_) total += strength = std::exp(strength - strongest);
  for (double& strength : strengths_) strength /= total;
}

void OnlineAnfis::advance(const double* end, const double* target, double* output) {
  for (Index input = 0; input < inputs_; ++input)
    values_[input] = *(end - options_.places[input]) / options_.input_scales[input];
  fire();
  auto regressor = solver_.regressor().begin();
  for (const double strength : strengths_) {
    for (const double value : values_) *regressor++ = strength * value * options_.output_scale;
  }
  std::copy(end - options_.rls.references * options_.rls.taps, end, regressor);
  std::ranges::copy(solver_.predict(), output);
  std::transform(target, target + options_.rls.outputs, output, errors_.begin(), std::minus());
  move_premises();
  solver_.learn(errors_.data());
}

// ∂y/∂log μ is the sum, over the rules that take μ, of strength·(the rule's output − y).
void OnlineAnfis::move_premises() {
  double total = 0;
  for (Index rule = 0; rule < rules_; ++rule) {
    shares_[rule] = 0;
    for (Index m = 0; m < options_.rls.outputs; ++m) {
      for (Index i = rule * (inputs_ + 1); i < (rule + 1) * (inputs_ + 1); ++i)
        shares_[rule] += errors_[m] * solver_.weight(m, i) * solver_.regressor()[i];
    }
    total += shares_[rule];
  }
  std::ranges::fill(pulls_, 0);
  for (Index rule = 0; rule < rules_; ++rule) {
    const double pull = (strengths_[rule] * total - shares_[rule]) / options_.error_power;
    for (Index input = 0; input < inputs_; ++input)
      pulls_[members_[rule * inputs_ + input]] += pull;
  }
  for (Index i = 0; i < memberships_; ++i) {
    const double u = offsets_[i];
    double by_offset = -pulls_[i] * u;
    if (options_.shape == MembershipShape::kBell) {
      const double by_exponent = pulls_[i] * (std::exp(log_grades_[i]) - 1);
      gradient_[2 * memberships_ + i] = by_exponent * log_squares_[i];
      by_offset = u * u < kLeastOffsetSquare ? 0 : 2 * by_exponent * premises(2)[i] / u;
    }
    gradient_[i] = -by_offset / premises(1)[i];
    gradient_[memberships_ + i] = gradient_[i] * u;
  }
  adam_.begin(1);
  adam_.apply(premises_.data(), gradient_.data(), 0, std::ssize(premises_));
}

std::vector<double> OnlineAnfis::memory() const {
  std::vector<double> values = solver_.covariance();
  std::ranges::copy(adam_.memory(), std::back_inserter(values));
  return values;
}

void OnlineAnfis::set_memory(std::span<const double> memory) {
  solver_.set_covariance(memory);
  adam_.set_memory(memory.subspan(solver_.regressor().size() * solver_.regressor().size()));
}

}  // namespace antiphase::kernel
