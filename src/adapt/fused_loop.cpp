#include "antiphase/adapt/fused_loop.hpp"
#include <deque>
#include "antiphase/kernel/online_anfis.hpp"
#include "antiphase/models/anfis_controller.hpp"
#include "antiphase/optim/kernel_rules.hpp"

namespace antiphase {
namespace {

template <class Kernel>
class KernelRuns : public FusedLoop {
 public:
  std::vector<double> memory(Index run) const override { return runs_[run].memory(); }
  void set_memory(Index run, std::span<const double> memory) override {
    runs_[run].set_memory(memory);
  }

 protected:
  template <class KernelOptions>
  KernelRuns(const KernelOptions& options, Index runs) {
    for (Index run = 0; run < runs; ++run) runs_.emplace_back(options);
  }

  std::deque<Kernel> runs_;
};

// Where a run starts in a contiguous tensor.
template <class T>
T* run_data(const torch::Tensor& tensor, size_t run, size_t runs) {
  return tensor.data_ptr<T>() + tensor.numel() / runs * run;
}

template <class T>
class KalmanLoop final : public KernelRuns<kernel::Kalman<T>> {
 public:
  KalmanLoop(const FilterSpec& spec, const Controller& controller, Index runs)
      : KernelRuns<kernel::Kalman<T>>(
            kalman_options(spec.optimizer.options, spec.levels, spec.sizes(1)), runs),
        weights_(controller.parameters()[0]) {}

  torch::Tensor run(const torch::Tensor& window, const torch::Tensor& target) override {
    const torch::Tensor x = window.contiguous(), d = target.contiguous(),
                        echo = torch::empty_like(d);
    for (size_t run = 0; run < this->runs_.size(); ++run) {
      const auto of = [&](const torch::Tensor& tensor) {
        return run_data<T>(tensor, run, this->runs_.size());
      };
      this->runs_[run].run(of(x), of(d), d.size(1), of(weights_), of(echo));
    }
    return echo;
  }

 private:
  torch::Tensor weights_;
};

kernel::AnfisOptions anfis_options(const FilterSpec& spec, const AnfisController& controller) {
  const AnfisController::Settings& settings = controller.settings();
  const std::vector<ParameterGroup> groups = controller.groups();
  kernel::AnfisOptions options{
      rls_options(spec.optimizer.options, spec.levels,
                  flatten_runs(controller.parameters()).size(1) / spec.mics(), &groups.back()),
      settings.shape.membership,
      settings.shape.counts,
      {},
      {},
      controller.output_scale()[0].item<double>(),
      settings.premise_step.value_or(kUsualPremiseStep),
      spec.levels.disturbance * spec.levels.disturbance};
  options.rls.references = spec.references;
  options.rls.outputs = spec.mics();
  options.rls.taps = controller.taps().defined() ? spec.taps : 0;
  for (Index j = 0; j < spec.references; ++j) {
    for (const Index lag : settings.lags) {
      options.places.push_back((lag + 1) * spec.references - j);
      options.input_scales.push_back(controller.input_scale()[j].item<double>());
    }
  }
  return options;
}

class AnfisLoop final : public KernelRuns<kernel::OnlineAnfis> {
 public:
  AnfisLoop(const FilterSpec& spec, const AnfisController& controller, Index runs)
      : KernelRuns(anfis_options(spec, controller), runs),
        controller_(controller),
        outputs_(spec.mics()) {}

  torch::Tensor run(const torch::Tensor& window, const torch::Tensor& target) override {
    const torch::Tensor x = window.to(torch::kFloat64).contiguous(),
                        d = target.to(torch::kFloat64).contiguous(), y = torch::empty_like(d);
    const Index frames = d.size(1), references = x.size(2);
    exchange([](double& in_module, double& in_kernel) { in_kernel = in_module; });
    for (size_t run = 0; run < runs_.size(); ++run) {
      const auto of = [&](const torch::Tensor& tensor) {
        return run_data<double>(tensor, run, runs_.size());
      };
      const double *end = of(x) + (x.size(1) - frames + 1) * references, *wanted = of(d);
      double* output = of(y);
      for (Index t = 0; t < frames; ++t)
        runs_[run].advance(end + t * references, wanted + t * outputs_, output + t * outputs_);
    }
    exchange([](double& in_module, double& in_kernel) { in_module = in_kernel; });
    return y.to(target.scalar_type());
  }

 private:
  // Pairs each parameter with its place in the kernel. The first group is the premises, and the
  // others are weights whose last axis is the output.
  template <class Copy>
  void exchange(const Copy& copy) {
    const std::vector<ParameterGroup> groups = controller_.groups();
    Index kind = 0, first = 0;
    for (const ParameterGroup& group : groups) {
      for (const torch::Tensor& parameter : group.tensors) {
        Array values = to_array(parameter);
        const Index size = parameter.numel() / std::ssize(runs_);
        const bool premise = &group == &groups[0];
        for (Index at = 0; at < parameter.numel(); ++at) {
          kernel::OnlineAnfis& anfis = runs_[at / size];
          const Index i = at % size;
          copy(values.values[at], premise ? anfis.premises(kind)[i]
                                          : anfis.weight(i % outputs_, first + i / outputs_));
        }
        parameter.detach().copy_(to_tensor(values, torch::kFloat64));
        premise ? ++kind : first += size / outputs_;
      }
    }
  }

  const AnfisController& controller_;
  Index outputs_;
};

}  // namespace

std::unique_ptr<FusedLoop> make_fused_loop(const FilterSpec& spec, Controller& controller,
                                           Index runs) {
  if (const auto* anfis = dynamic_cast<const AnfisController*>(&controller))
    return std::make_unique<AnfisLoop>(spec, *anfis, runs);
  if (controller.parameters()[0].scalar_type() == torch::kFloat64)
    return std::make_unique<KalmanLoop<double>>(spec, controller, runs);
  return std::make_unique<KalmanLoop<float>>(spec, controller, runs);
}

}  // namespace antiphase
