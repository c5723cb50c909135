#include "processors/modelling.hpp"

#include <algorithm>

#include "dsp/weighting.hpp"
#include "processors/path_modeller.hpp"

namespace antiphase {
namespace {

class ModellingProcessor final : public Processor {
 public:
  ModellingProcessor(const Implementation& inner, const Task& task, double step)
      : modeller_(*task.filter.modelling, task.filter.sources(), task.backend),
        weighting_(task.filter.weighting),
        least_uncertainty_(task.filter.uncertainty),
        references_(0, task.filter.references),
        heard_{Signal(0, task.filter.mics()), Signal(0, task.filter.sources())} {
    FilterSpec spec = task.filter;
    spec.estimate = estimate();
    controller_ = std::move(inner.make({spec, task.scene, task.backend}, std::array{step})[0]);
  }

  Pace pace() const override {
    const Pace inner = controller_->pace();
    return {.chunk = modeller_.chunk_length(), .stride = inner.stride, .memory = inner.memory};
  }

  Index feed(const Frames& references) override {
    if (references_.frames == 0) probe_ = modeller_.probe(references.count);
    const Index taken = controller_->feed(references);
    keep({references.data, taken}, references_);
    return taken;
  }

  void process(const Frames& outputs) override {
    controller_->process(outputs);
    const double* probe = probe_.row(heard_.output.frames);
    std::transform(probe, probe + outputs.count * probe_.channels, outputs.data, outputs.data,
                   std::plus());
    keep(outputs, heard_.output);
  }

  void adapt(const Frames& errors) override {
    controller_->adapt(errors);
    keep(errors, heard_.error);
  }

  void finish() override {
    controller_->finish();
    modeller_.learn(references_, heard_);
    for (Signal* signal : {&references_, &heard_.output, &heard_.error})
      *signal = Signal(0, signal->channels);
  }

  LearntModel model(Index run) const override {
    LearntModel learnt = controller_->model(run);
    learnt.estimate = modeller_.estimate().paths;
    return learnt;
  }

  Snapshot save() const override {
    Snapshot all = controller_->save();
    all.add(kModeller, modeller_.save());
    return all;
  }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> recent) override {
    modeller_.load(snapshot.part(kModeller));
    pass_on_estimate();
    controller_->load(snapshot, recent);
  }

  void settle(std::span<const RecentSignals> recent) override {
    pass_on_estimate();
    controller_->settle(recent);
  }

 private:
  static constexpr const char* kModeller = "modeller.";

  static void keep(const Frames& frames, Signal& signal) {
    signal.values.insert(signal.values.end(), frames.data,
                         frames.data + frames.count * signal.channels);
    signal.frames += frames.count;
  }

  // Until the modeller is ready Ŝ is zero, and so control waits.
  FirMatrix estimate() const {
    FirMatrix paths = modeller_.estimate().paths;
    if (!modeller_.ready()) std::ranges::fill(paths.values, 0);
    return weighting_ ? in_series(paths, *weighting_) : paths;
  }

  void pass_on_estimate() {
    controller_->set_estimate(estimate(),
                              std::max(least_uncertainty_, modeller_.estimate().uncertainty));
  }

  PathModeller modeller_;
  std::optional<FirMatrix> weighting_;
  double least_uncertainty_;
  std::unique_ptr<Processor> controller_;
  Signal probe_, references_;  // of the current chunk
  Response heard_;
};

}  // namespace

std::unique_ptr<Processor> with_online_modelling(const Implementation& inner, const Task& task,
                                                 double step) {
  return std::make_unique<ModellingProcessor>(inner, task, step);
}

}  // namespace antiphase
