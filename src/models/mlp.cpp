#include <ATen/CPUGeneratorImpl.h>

#include "antiphase/models/convolution.hpp"
#include "models/expansion.hpp"

namespace antiphase {
namespace {

/// tanh(Ax + b) − tanh(b) over the latest lags. Every run starts from the same random A.
class HiddenLayer final : public Features {
 public:
  HiddenLayer(const Options& options, const ModelContext& context)
      : Features(units(options), lags(options) - 1) {
    const Index inputs = lags(options) * context.references;
    const torch::Tensor random =
        torch::randn({inputs, count}, at::detail::createCPUGenerator(1), torch::kFloat64) /
        std::sqrt(inputs);
    const auto per_run = [&](const torch::Tensor& start) {
      return start.to(context.tensors).repeat({context.runs, 1, 1});
    };
    weights_ = register_parameter("weights", per_run(random));
    bias_ = register_parameter("bias", per_run(torch::linspace(-1, 1, count, torch::kFloat64)));
  }

  static Index units(const Options& options) { return options.integer("hidden", 1, 1024); }
  static Index lags(const Options& options) { return options.integer("lags", 1, 4096); }

  torch::Tensor forward(const torch::Tensor& window) override {
    return (convolve(window, weights_) + bias_).tanh() - bias_.tanh();
  }

 private:
  torch::Tensor weights_, bias_;
};

}  // namespace

ModelType mlp_model() {
  return {.info = {"mlp",
                   "A perceptron: a tanh layer on a few lags, then FIR over x and its units.",
                   {{"hidden", "4", "how many units"},
                    {"lags", "2", "how many samples each unit sees"}}},
          .make = [](const Options& options,
                     const ModelContext& context) -> std::shared_ptr<Controller> {
            return std::make_shared<Expansion>(std::make_shared<HiddenLayer>(options, context),
                                               context);
          },
          .parameters =
              [](const Options& options, const ModelSizes& sizes) {
                const Index units = HiddenLayer::units(options);
                return Expansion::count_weights(units, sizes) +
                       units * (HiddenLayer::lags(options) * sizes.references + 1);
              }};
}

}  // namespace antiphase
