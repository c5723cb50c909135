#include <algorithm>
#include <utility>

#include "antiphase/sim/path_modeller.hpp"
#include "antiphase/sim/weighting.hpp"

namespace antiphase {
namespace {

/// One run whose Ŝ is learnt as it goes. After each chunk, the controller is rebuilt on the
/// modeller's new estimate.
class ModellingEngine final : public Engine {
 public:
  ModellingEngine(FilterSpec spec, Scene scene, double step, Backend backend)
      : modeller_(*spec.modelling, spec.sources(), backend),
        spec_(std::move(spec)),
        least_uncertainty_(spec_.uncertainty),
        scene_(std::move(scene)),
        step_(step),
        backend_(std::move(backend)) {
    spec_.modelling = nullptr;
    build_controller();
  }

  Index chunk_length() const override { return modeller_.chunk_length(); }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    Chunk probed = chunks[0];
    probed.probe = modeller_.probe(probed.reference.frames);
    std::vector<Response> responses = controller_->process({&probed, 1});
    modeller_.learn(probed.reference, responses[0]);

    const Snapshot state = controller_->snapshot();
    build_controller();
    controller_->restore(state);
    return responses;
  }

  FirMatrix weights(Index run) const override { return controller_->weights(run); }
  std::vector<FuzzySystem> fuzzy_systems(Index run) const override {
    return controller_->fuzzy_systems(run);
  }
  NamedArrays parameters(Index run) const override { return controller_->parameters(run); }

  FirMatrix learnt_estimate() const override { return modeller_.estimate().paths; }

  void freeze() override {
    frozen_ = true;
    controller_->freeze();
  }

  Snapshot snapshot() const override {
    Snapshot all = controller_->snapshot();
    modeller_.save(all);
    return all;
  }

  void restore(const Snapshot& snapshot) override {
    Snapshot rest = snapshot;
    modeller_.take_state(rest);
    build_controller();
    controller_->restore(rest);
  }

 private:
  // Until the modeller is ready Ŝ is zero, and so control waits.
  void build_controller() {
    const PathEstimate& learnt = modeller_.estimate();
    spec_.estimate = learnt.paths;
    if (!modeller_.ready()) std::ranges::fill(spec_.estimate.values, 0);
    if (spec_.weighting) spec_.estimate = in_series(spec_.estimate, *spec_.weighting);
    spec_.uncertainty = std::max(least_uncertainty_, learnt.uncertainty);
    controller_ = make_engine(spec_, scene_, {&step_, 1}, backend_);
    if (frozen_) controller_->freeze();
  }

  PathModeller modeller_;
  FilterSpec spec_;
  double least_uncertainty_;
  Scene scene_;
  double step_;
  Backend backend_;
  std::unique_ptr<Engine> controller_;
  bool frozen_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_modelling_engine(const FilterSpec& filter, const Scene& scene,
                                              double step, const Backend& backend) {
  return std::make_unique<ModellingEngine>(filter, scene, step, backend);
}

}  // namespace antiphase
