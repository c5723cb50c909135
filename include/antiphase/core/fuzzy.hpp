#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// A floor on u², which keeps log u² and its gradient finite at a centre.
inline constexpr double kLeastOffsetSquare = 1e-30;

enum class MembershipShape : std::uint8_t { kBell, kGaussian };

/// With u = (x − centre)/width: a generalised bell 1/(1 + |u|^(2·slope)), or a Gaussian e^(−u²/2).
struct Membership {
  double centre, width, slope;

  double operator()(MembershipShape shape, double x) const;
};

struct FuzzyInput {
  std::string name;
  std::vector<Membership> memberships;
  /// As they were before learning.
  std::vector<Membership> initial;

  /// The span of its centres, with two widths to spare on each side.
  std::pair<double, double> range() const;
};

/// A first-order Sugeno system in the units of its signals: what an ANFIS has learnt.
/// Its rules are every combination of one membership from each input.
struct FuzzySystem {
  MembershipShape shape = MembershipShape::kBell;
  std::vector<FuzzyInput> inputs;
  std::vector<std::string> outputs;
  /// [rule, coefficient, output]: one coefficient for each input, then the constant.
  Array consequents;
  /// Whether it is the whole controller.
  bool stands_alone = false;

  Index rules() const { return consequents.shape[0]; }

  /// The coefficients of one rule's linear output.
  std::vector<double> coefficients(Index rule, Index output) const;
  /// The membership of each input that a rule takes.
  std::vector<Index> premise(Index rule) const;
};

/// The same from the inputs' counts of memberships. The last input changes fastest, as in MATLAB.
std::vector<Index> rule_premise(const std::vector<Index>& counts, Index rule);

}  // namespace antiphase
