#include "models/expansion.hpp"

namespace antiphase {
namespace {

/// xᵢ(n)·xⱼ(n − q) for q below the span: the diagonals of the quadratic kernel.
class Products final : public Features {
 public:
  Products(const Options& options, Index references)
      : Features(features(options, references), span(options) - 1), cross_(options.flag("cross")) {}

  static Index span(const Options& options) { return options.integer("span", 1, 1024); }
  static Index features(const Options& options, Index references) {
    return span(options) * references * (options.flag("cross") ? references : 1);
  }

  torch::Tensor forward(const torch::Tensor& window) override {
    const torch::Tensor now = last_frames(window, window.size(1) - history).unsqueeze(3);
    const torch::Tensor lagged = window.unfold(1, history + 1, 1);  // [run, T, reference, lag]
    // A square has three times the power of its factor.
    return (now * (cross_ ? lagged.flatten(2).unsqueeze(2) : lagged)).flatten(2) / 2;
  }

 private:
  bool cross_;
};

}  // namespace

ModelType volterra_model() {
  return {.info = {"volterra",
                   "A second-order Volterra filter: FIR over x(n) and the products x(n)·x(n − q).",
                   {{"span", "2", "q runs below this; --taps gives the whole quadratic kernel"},
                    {"cross", "false", "also multiply different references"}}},
          .make = [](const Options& options,
                     const ModelContext& context) -> std::shared_ptr<Controller> {
            return std::make_shared<Expansion>(
                std::make_shared<Products>(options, context.references), context);
          },
          .parameters =
              [](const Options& options, const ModelSizes& sizes) {
                return Expansion::count_weights(Products::features(options, sizes.references),
                                                sizes);
              }};
}

}  // namespace antiphase
