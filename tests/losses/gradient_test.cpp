#include "antiphase/experiment/registry.hpp"
#include "antiphase/losses/loss.hpp"
#include "antiphase/models/fir.hpp"
#include "core/expression.hpp"
#include "setup/filter_choice.hpp"
#include "support/expect.hpp"
#include "support/gradient_check.hpp"

namespace antiphase::test {
namespace {

// Two runs of five samples, with two references, three sources and four microphones.
struct LossBench {
  explicit LossBench(double size) {
    torch::manual_seed(2);
    for (const torch::Tensor& variable : variables()) variable.detach().normal_().mul_(size);
  }

  std::shared_ptr<Loss> make(const LossType& type, const std::string& spec) const {
    return type.make(Options(type.info, spec), {levels, 2, 3, 4, 10, 1, torch::kFloat64});
  }
  std::shared_ptr<Loss> typed(const std::string& text) const {
    return make(*registry::find(registry::losses(), "loss", "typed").type, loss_spec(text));
  }
  torch::Tensor cost(Loss& loss) const { return loss.forward({error, output, fir}); }
  std::vector<torch::Tensor> variables() const { return {error, output, fir.row()}; }

  bool has_finite_gradient(Loss& loss) const {
    const auto gradients =
        torch::autograd::grad({cost(loss)}, variables(), {}, std::nullopt, false, true);
    return std::ranges::all_of(gradients, [](const torch::Tensor& gradient) {
      return !gradient.defined() || gradient.isfinite().all().item<bool>();
    });
  }

  Levels levels{.reference = {1, 1}};
  torch::Tensor error = torch::zeros({2, 5, 4}, torch::kFloat64).requires_grad_();
  torch::Tensor output = torch::zeros({2, 5, 3}, torch::kFloat64).requires_grad_();
  Fir fir{2, 2, 3, 6, torch::kFloat64};
};

TEST(Contract, EveryLossAndRegularizerHasItsGradientAndAFiniteOneAtZero) {
  const LossBench random(1), zero(0);
  for (const auto* types : {&registry::losses(), &registry::regularizers()}) {
    for (const LossType& type : *types) {
      const auto loss = random.make(type, type.info.name);
      random.cost(*loss);
      loss->advance();
      EXPECT_LT(gradient_error([&] { return random.cost(*loss); }, random.variables()), 1e-6)
          << type.info.name;
      EXPECT_TRUE(zero.has_finite_gradient(*loss)) << type.info.name;
    }
  }
}

TEST(Contract, EveryModelHasItsGradient) {
  const Levels levels{.reference = {1, 2}};
  for (const ModelType& type : registry::models()) {
    const auto model = type.make(Options(type.info, type.info.name),
                                 {{2, 2, 3, 30, 1000}, levels, torch::kFloat64});
    for (const torch::Tensor& parameter : model->parameters())
      parameter.detach().add_(0.1 * torch::randn_like(parameter));
    for (const Index frames : {1, 40}) {
      const torch::Tensor window = torch::randn(
          {model->parameters()[0].size(0), model->history() + frames, type.in_subbands ? 4 : 2},
          torch::kFloat64);
      EXPECT_LT(
          gradient_error([&] { return model->forward(window).sin().sum(); }, model->parameters()),
          1e-6)
          << type.info.name;
    }
  }
}

TEST(Regularizers, HaveTheValuesOfTheirFormulas) {
  const LossBench bench(1);
  const torch::Tensor taps = bench.fir.taps();
  const auto value = [&](const std::string& spec) {
    return bench
        .cost(
            *bench.make(*registry::find(registry::regularizers(), "regularizer", spec).type, spec))
        .item<double>();
  };
  EXPECT_NEAR(value("group:weight=2"), 10 * taps.square().sum({2, 3}).sqrt().sum().item<double>(),
              1e-9);
  EXPECT_NEAR(value("group:weight=2,over=reference"),
              10 * taps.square().sum({1, 3}).sqrt().sum().item<double>(), 1e-9);
  EXPECT_NEAR(value("smooth:weight=2"),
              5 * (taps.slice(3, 1) - taps.slice(3, 0, -1)).square().sum().item<double>(), 1e-9);
  EXPECT_NEAR(value("effort:weight=2"), bench.output.square().sum().item<double>(), 1e-9);
}

TEST(TypedLoss, IsTheCostOfOneSampleSummedOverTheBlock) {
  const LossBench bench(1);
  const torch::Tensor &e = bench.error, &y = bench.output, &w = bench.fir.row();
  for (const auto& [text, expected] : std::vector<std::pair<std::string, torch::Tensor>>{
           {"sum(abs(e)^1.5) + 0.01*sum(y^2) + 1e-4*sum(abs(w))",
            e.abs().pow(1.5).sum() + 0.01 * y.square().sum() + 5e-4 * w.abs().sum()},
           {"sqrt(mean(e^2))", e.square().mean(2).sqrt().sum()},
           {"max(max(e, 2*y[3]))/(1 + 1)", torch::maximum(e, 2 * y.slice(2, 2)).amax(2).sum() / 2},
           {"norm(w)", 5 * w.norm(2, 2).sum()},
           {"2^e/(1 + e^2)", (e.exp2() / (1 + e.square())).sum()}}) {
    const auto loss = bench.typed(text);
    EXPECT_NEAR(bench.cost(*loss).item<double>(), expected.item<double>(), 1e-9) << text;
    EXPECT_LT(gradient_error([&, &loss = loss] { return bench.cost(*loss); }, bench.variables()),
              1e-6)
        << text;
  }
}

TEST(TypedLoss, HasAFiniteGradientAtZero) {
  const LossBench zero(0);
  std::vector<std::string> texts{"sum(abs(e)^0.5)", "norm(e) + norm(w)", "sum(e^2)/sum(y^2)",
                                 "abs(e)^(1 + abs(e))", "sum(abs(w)^-1)"};
  for (const std::string& function : Expression::pointwise_functions())
    texts.push_back(function + "(e^2)");
  for (const std::string& text : texts)
    EXPECT_TRUE(zero.has_finite_gradient(*zero.typed(text))) << text;
}

TEST(TypedLoss, RefusesWhatWouldBeNanAtOnce) {
  const LossBench bench(0);
  EXPECT_THAT(refusal([&] { bench.typed("sum(e^1.5)"); }),
              AllOf(HasSubstr("abs("), testing::EndsWith("\n       ^")));
  EXPECT_THAT(refusal([&] { bench.typed("sum(e^2) + exp(1000)"); }),
              HasSubstr("not a finite number"));
}

}  // namespace
}  // namespace antiphase::test
