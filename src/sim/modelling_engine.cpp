#include <algorithm>
#include <utility>

#include "antiphase/kernel/convolver.hpp"
#include "antiphase/sim/engine.hpp"
#include "antiphase/sim/random.hpp"
#include "antiphase/sim/weighting.hpp"

namespace antiphase {
namespace {

// Moves the arrays whose names start with `prefix` out of `all`.
NamedArrays take_prefixed(NamedArrays& all, const std::string& prefix) {
  NamedArrays taken;
  std::erase_if(all, [&](const auto& entry) {
    return entry.first.starts_with(prefix) &&
           taken.emplace(entry.first.substr(prefix.size()), entry.second).second;
  });
  return taken;
}

/// One run whose Ŝ is learnt as it goes. White noise v is added to the outputs, and a second
/// adaptive filter fits e + Ŝ₀∗y = P∗x − S∗v, where Ŝ₀ is the first estimate that control used.
/// Fitting P too takes the noise out of the way of S, so a faint v is enough, and Ŝ₀ takes out most
/// of what the controller changes. After each chunk, the controller is rebuilt on the new Ŝ.
class ModellingEngine final : public Engine {
 public:
  ModellingEngine(FilterSpec spec, Scene scene, double step, Backend backend)
      : modelling_(std::exchange(spec.modelling, nullptr)),
        spec_(std::move(spec)),
        scene_(std::move(scene)),
        step_(step),
        backend_(std::move(backend)),
        first_estimate_(spec_.mics(), spec_.sources(), modelling_->path_taps),
        estimate_(first_estimate_),

        outputs_(modelling_->path_taps, spec_.sources()) {
    Scene direct;
    direct.secondary = modelling_->filter.estimate;
    modeller_ = make_autograd_engine(modelling_->filter, direct, std::vector{1.0},
                                     Backend{false, backend_.float64, backend_.device});
    build_controller();
  }

  Index chunk_length() const override { return modelling_->filter.block; }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    Chunk probed = chunks[0];
    probed.probe = Random(modelling_->seed, time_ / chunk_length(), Purpose::kProbe)
                       .noise(probed.reference.frames, spec_.sources(), modelling_->probe);
    std::vector<Response> responses = controller_->process({&probed, 1});
    const Chunk seen{
        probed.reference.beside(probed.probe), without_control(responses[0], probed.probe), {}};
    modeller_->process({&seen, 1});
    const bool waited = !ready();
    time_ += seen.reference.frames;
    adopt_estimate();
    if (waited && ready()) first_estimate_ = estimate_;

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

  FirMatrix learnt_estimate() const override { return estimate_; }

  void freeze() override {
    frozen_ = true;
    controller_->freeze();
  }

  Snapshot snapshot() const override {
    Snapshot all = controller_->snapshot();
    const Snapshot own = modeller_->snapshot();
    for (const auto& [name, array] : own.learnt) all.learnt[kPrefix + name] = array;
    for (const auto& [name, array] : own.history) all.history[kPrefix + name] = array;
    all.learnt["modeller_archive"] = {{std::ssize(own.optimizer)},
                                      {own.optimizer.begin(), own.optimizer.end()}};
    all.learnt["first_estimate"] = first_estimate_.array();
    all.learnt["estimate"] = estimate_.array();

    all.history["control"] = outputs_.array();
    all.learnt["modelled_frames"] = Array::scalar(time_);
    return all;
  }

  void restore(const Snapshot& snapshot) override {
    Snapshot rest = snapshot;
    const std::vector<double>& archive = snapshot.learnt.at("modeller_archive").values;
    modeller_->restore({take_prefixed(rest.learnt, kPrefix),
                        take_prefixed(rest.history, kPrefix),
                        {archive.begin(), archive.end()}});
    time_ = count_in(snapshot.learnt, "modelled_frames");
    first_estimate_.values = snapshot.learnt.at("first_estimate").values;
    estimate_.values = snapshot.learnt.at("estimate").values;

    outputs_ = Signal(outputs_.frames, outputs_.channels);
    if (!snapshot.history.empty()) outputs_.values = snapshot.history.at("control").values;
    build_controller();
    controller_->restore(rest);
  }

 private:
  static constexpr const char* kPrefix = "modeller.";

  bool ready() const { return time_ >= modelling_->waiting_frames(); }

  // The modeller's taps from v to the errors are −S.
  void adopt_estimate() {
    const FirMatrix both = modeller_->weights(0);
    for (Index m = 0; m < estimate_.outputs; ++m) {
      for (Index k = 0; k < estimate_.inputs; ++k) {
        for (Index l = 0; l < estimate_.taps; ++l)
          estimate_(m, k, l) = -both(m, spec_.references + k, l);
      }
    }
  }

  // e + Ŝ₀∗y
  Signal without_control(const Response& response, const Signal& probe) {
    Signal control = response.output;
    std::ranges::transform(control.values, probe.values, control.row(0), std::minus());
    Signal played = outputs_;
    played.append(control);
    outputs_.push(control);
    Signal heard(played.frames, spec_.mics());
    kernel::Convolver<double>(first_estimate_, first_estimate_.taps)
        .process(played.row(0), played.frames, heard.row(0));
    heard = heard.slice(outputs_.frames, control.frames);
    std::ranges::transform(heard.values, response.error.values, heard.row(0), std::plus());
    return heard;
  }

  // Until the modeller is ready Ŝ is zero, and so control waits.
  void build_controller() {
    spec_.estimate = ready() ? estimate_ : first_estimate_;
    if (spec_.weighting) spec_.estimate = in_series(spec_.estimate, *spec_.weighting);
    controller_ = make_engine(spec_, scene_, {&step_, 1}, backend_);
    if (frozen_) controller_->freeze();
  }

  std::shared_ptr<const Modelling> modelling_;
  FilterSpec spec_;
  Scene scene_;
  double step_;
  Backend backend_;
  FirMatrix first_estimate_, estimate_;

  Signal outputs_;  // the latest y, without v
  std::unique_ptr<Engine> controller_, modeller_;
  Index time_ = 0;
  bool frozen_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_modelling_engine(const FilterSpec& filter, const Scene& scene,
                                              double step, const Backend& backend) {
  return std::make_unique<ModellingEngine>(filter, scene, step, backend);
}

}  // namespace antiphase
