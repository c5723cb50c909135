#include <numbers>

#include "models/expansion.hpp"

namespace antiphase {
namespace {

/// sin(pπu) and cos(pπu) − 1 for p up to the order, where u = 1 at four standard deviations
/// (Das and Panda, 2004).
class Harmonics final : public Features {
 public:
  Harmonics(const Options& options, const ModelContext& context)
      : Features(features(options, context.references), 0),
        rates_(torch::arange(1, order(options) + 1, context.tensors) * (std::numbers::pi / 4)) {}

  static Index order(const Options& options) { return options.integer("order", 1, 64); }
  static Index features(const Options& options, Index references) {
    return 2 * order(options) * references;
  }

  torch::Tensor forward(const torch::Tensor& window) override {
    const torch::Tensor angles = (window.unsqueeze(3) * rates_).flatten(2);
    return torch::cat({angles.sin(), angles.cos() - 1}, 2);
  }

 private:
  torch::Tensor rates_;
};

}  // namespace

ModelType flann_model() {
  return {
      .info = {"flann",
               "A functional-link network: FIR over x and its sines and cosines.",
               {{"order", "2", "how many harmonics"}}},
      .make = [](const Options& options,
                 const ModelContext& context) -> std::shared_ptr<Controller> {
        return std::make_shared<Expansion>(std::make_shared<Harmonics>(options, context), context);
      },
      .parameters =
          [](const Options& options, const ModelSizes& sizes) {
            return Expansion::count_weights(Harmonics::features(options, sizes.references), sizes);
          }};
}

}  // namespace antiphase
