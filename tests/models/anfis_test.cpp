#include <torch/optim/sgd.h>

#include "antiphase/experiment/registry.hpp"
#include "antiphase/optim/torch_optimizer.hpp"
#include "models/anfis_controller.hpp"
#include "support/expect.hpp"
#include "support/gradient_check.hpp"

namespace antiphase::test {
namespace {

Levels anfis_levels() { return {.reference = {0.5, 2}, .disturbance = 3, .output = 3}; }

// Two runs, two references and three sources, with every parameter moved off its start.
std::shared_ptr<Controller> shaken_anfis(const std::string& spec, double shake = 0.1) {
  torch::manual_seed(1);
  const auto model = registry::find(registry::models(), "model", spec);
  const auto controller = model.type->make(
      model.options, {{2, 2, 3, 4, 100}, anfis_levels(), torch::dtype(torch::kFloat64)});
  for (const torch::Tensor& parameter : controller->parameters())
    parameter.detach().add_(shake * torch::randn_like(parameter));
  return controller;
}

TEST(Anfis, GradientsMatchFiniteDifferences) {
  for (const char* layout : {"parallel,lags=0/5,memberships=2/3/1/2", "pure,lags=1", "before",
                             "after,lags=0/1,memberships=2"}) {
    for (const char* shape : {"bell", "gaussian"}) {
      const auto controller = shaken_anfis(fmt::format("anfis:shape={},layout={}", shape, layout));
      const torch::Tensor window = torch::randn({2, controller->history() + 6, 2}, torch::kFloat64);
      EXPECT_LT(gradient_error([&] { return controller->forward(window).sin().sum(); },
                               controller->parameters()),
                1e-7)
          << layout << shape;
    }
  }
}

TEST(Anfis, StaysFiniteAtACentreAndFarFromAll) {
  for (const char* spec : {"anfis", "anfis:shape=gaussian"}) {
    const auto controller = shaken_anfis(spec, 0);
    controller->to(torch::kFloat32);
    for (const double input : {0.0, 1e9}) {
      controller->forward(torch::full({2, 4, 2}, input)).sum().backward();
      for (const torch::Tensor& parameter : controller->parameters())
        EXPECT_TRUE(parameter.grad().isfinite().all().item<bool>()) << spec;
    }
  }
}

TEST(Anfis, ItsDescriptionGivesItsOutput) {
  for (const char* spec :
       {"anfis:layout=pure,lags=0,memberships=2/3", "anfis:layout=pure,lags=0,shape=gaussian"}) {
    const auto controller = shaken_anfis(spec);
    const std::vector x{0.3, -1.7};
    const FuzzySystem system = controller->fuzzy_systems(1).at(0);
    std::vector<double> expected(3);
    double total = 0;
    for (Index rule = 0; rule < system.rules(); ++rule) {
      double strength = 1;
      for (const Index i : {0, 1})
        strength *= system.inputs[i].memberships[system.premise(rule)[i]](system.shape, x[i]);
      total += strength;
      for (const Index output : {0, 1, 2}) {
        const std::vector<double> c = system.coefficients(rule, output);
        expected[output] += strength * (c[0] * x[0] + c[1] * x[1] + c[2]);
      }
    }
    const torch::Tensor output =
        controller->forward(to_tensor(Array{{1, 1, 2}, x}, torch::kFloat64).expand({2, 1, 2}));
    EXPECT_LT(relative_error(to_array(output[1] * total).values, expected), 1e-12) << spec;
  }
}

TEST(Anfis, PremisesAndConsequentsLearnAtTheirOwnRates) {
  // 0.001 is Adam's default, which LibTorch would take for "unset".
  for (const char* name : {"sgd", "adam"}) {
    const auto controller = shaken_anfis("anfis:premise-step=0.001");
    const auto type = registry::find(registry::optimizers(), "optimizer", name);
    const auto optimizer = type.type->make(
        type.options, {{0.25, anfis_levels(), 3, 1}, *controller, {}, FirMatrix::identity(3)});
    for (const torch::Tensor& parameter : controller->parameters())
      parameter.mutable_grad() = torch::ones_like(parameter);
    const std::vector<ParameterGroup> groups = controller->groups();
    const torch::Tensor premises = flatten_runs(groups[0].tensors).clone(),
                        consequents = flatten_runs(groups[1].tensors).clone();
    optimizer->step();
    EXPECT_NEAR((premises - flatten_runs(groups[0].tensors)).mean().item<double>(), 0.001, 1e-7)
        << name;
    EXPECT_NEAR((consequents - flatten_runs(groups[1].tensors)).mean().item<double>(), 0.25, 1e-7)
        << name;
  }
}

TEST(Anfis, RefusesARuleCountThatWouldExplode) {
  EXPECT_THAT(
      refusal([] {
        shaken_anfis(
            "anfis:lags=0/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17/18/19/20,memberships=9");
      }),
      HasSubstr("rules, past the limit"));
  EXPECT_THAT(refusal([] { shaken_anfis("anfis:memberships=2/3"); }), HasSubstr("4 inputs"));
}

}  // namespace
}  // namespace antiphase::test
