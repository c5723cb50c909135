#include "plant/wiener.hpp"

#include "antiphase/models/tensors.hpp"
#include "optim/curvature.hpp"

namespace antiphase {

WienerFit fit_wiener(const Scene& scene, Index taps, double ridge) {
  // It stops once a round of iterations has gained less than 0.0004 dB.
  constexpr Index kRound = 25, kMostRounds = 80;
  constexpr double kLeastGain = 1e-4, kPreconditionerFloor = 1e-4;
  const c10::InferenceMode no_graph;
  const torch::Tensor one = torch::ones({1, 1, 1, 1}, torch::kFloat64), zero = 0 * one;
  Curvature curvature(scene.secondary, 1, scene.references, taps, one);

  WienerFit fit;
  torch::Tensor correlations = zero;
  const ChunkStream read = scene.open(0);
  const Index length = std::max<Index>(4096, 3 * (taps + scene.secondary.taps));
  for (Index start = 0; start < scene.frames; start += length) {
    const Chunk chunk = read(std::min(length, scene.frames - start));
    curvature.add(to_tensor(chunk.reference, torch::kFloat64).unsqueeze(0), one);
    correlations = correlations +
                   curvature.correlate(to_tensor(chunk.disturbance, torch::kFloat64).unsqueeze(0));
    fit.disturbance += energy(chunk.disturbance.values);
  }

  const torch::Tensor loading = ridge * curvature.diagonal();
  ConjugateGradient solver(
      [&, hessian = curvature.hessian(zero), ringing = curvature.ringing()](
          const torch::Tensor& w) { return (hessian(w) - ringing(w)).addcmul(w, loading); },
      curvature.preconditioner(zero, kPreconditionerFloor + ridge),
      curvature.through_path(correlations));
  double cost = fit.disturbance;
  for (Index round = 0; round < kMostRounds; ++round) {
    const double before = cost;
    for (Index i = 0; i < kRound; ++i) cost -= solver.iterate().item<double>();
    if (before - cost <= kLeastGain * std::max(cost, 1e-12 * fit.disturbance)) break;
  }
  fit.weights = to_filters(solver.solution[0]);
  fit.error =
      std::max(cost - run_dot(solver.solution, loading * solver.solution).item<double>(), 0.0);
  return fit;
}

}  // namespace antiphase
