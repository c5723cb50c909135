#pragma once

#include "antiphase/core/fuzzy.hpp"
#include "antiphase/kernel/descent.hpp"
#include "antiphase/kernel/least_squares.hpp"

namespace antiphase::kernel {

struct AnfisOptions {
  /// Its taps are 0 if there is no FIR filter.
  RlsOptions rls;
  MembershipShape shape;
  /// For each input: how many memberships it has, its place in a window of
  /// [frame, oldest first][reference] counted back from the end, and its scale.
  std::vector<Index> counts, places;
  std::vector<double> input_scales;
  double output_scale;
  /// Adam's rate, and what divides its gradient.
  double premise_step, error_power;
};

/// An ANFIS beside an FIR filter, with no secondary path: least squares on the consequents and the
/// taps, and Adam on the premises.
class OnlineAnfis {
 public:
  explicit OnlineAnfis(const AnfisOptions& options);

  /// The centres, the widths or the slopes.
  std::span<double> premises(Index kind) {
    return std::span(premises_).subspan(kind * memberships_, memberships_);
  }
  /// The consequents as [rule][input, then the constant], and then the taps as a window has them.
  double& weight(Index output, Index i) { return solver_.weight(output, i); }

  /// One frame, whose window ends at `end`. It gives y, and learns from d − y.
  void advance(const double* end, const double* target, double* output);

  std::vector<double> memory() const;
  void set_memory(std::span<const double> memory);

 private:
  void fire();
  void move_premises();

  AnfisOptions options_;
  Index inputs_, memberships_;
  std::vector<Index> owners_;   // the input of each membership
  std::vector<Index> members_;  // [rule][input]: the memberships of each rule
  Index rules_;
  LeastSquares solver_;
  Buffer<double> premises_, gradient_;
  Descent<double> adam_;
  std::vector<double> values_;                                      // the scaled inputs, and then 1
  std::vector<double> offsets_, log_squares_, log_grades_, pulls_;  // for each membership
  std::vector<double> strengths_, shares_, errors_;
};

}  // namespace antiphase::kernel
