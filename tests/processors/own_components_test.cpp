// Components as a user writes them: with a state, or with a counter on the host.
#include <torch/optim/sgd.h>

#include "antiphase/adapt/adaptive_filter.hpp"
#include "antiphase/losses/squared.hpp"
#include "processors/compiled.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/pieces.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using torch::Tensor;

// SGD whose step is multiplied by `factor(count)`, which it works out on the host.
template <double (*factor)(Index)>
struct CountingSgd : torch::optim::Optimizer {
  explicit CountingSgd(const OptimizerContext& context)
      : Optimizer(context.controller.parameters(),
                  std::make_unique<torch::optim::SGDOptions>(context.step)) {}

  Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    const Tensor& weights = param_groups()[0].params()[0];
    weights.sub_(weights.grad(), factor(count++) * param_groups()[0].options().get_lr());
    return {};
  }

  Index count = 0;
};

template <class Base>
struct Promising : Base, StateInTensors {
  using Base::Base;
};

double halves_late(Index count) { return count < 200 ? 1 : 0.5; }
double decays(Index count) { return 100 / (100 + static_cast<double>(count)); }
double stays(Index /*count*/) { return 0.5; }

// Runs it on the compiled engine against the textbook loop, and returns why it was not compiled.
template <class Optimizer>
std::string run_own_optimizer(double (*factor)(Index), bool scheduled = false) {
  Random random(321);
  const Problem problem = random_problem(random, {2, 1, 3, 9, 5, 400}, false);
  const OptimizerType type{
      {"own", "", {}},
      [](const Options&,
         const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return std::make_shared<Optimizer>(context);
      }};
  auto setup = setup_of(problem);
  setup.filter.optimizer = {&type, {}};
  if (scheduled)
    setup.filter.schedule = {&schedule_types()[0],
                             {schedule_types()[0].info, "step:every=0.3,factor=0.25"}};
  Index count = 0;
  const auto update = [&](std::vector<double>& weights, const std::vector<double>& gradient) {
    const double step = problem.step * factor(count) * (scheduled && count >= 300 ? 0.25 : 1);
    for (size_t i = 0; i < weights.size(); ++i) weights[i] -= step * gradient[i];
    ++count;
  };
  expect_same(solve(setup, problem.step, kCompiled64), textbook_fxlms(problem, update), 1e-9);
  return plan_compiling(setup.task()).why_eager;
}

TEST(OwnComponents, ACounterOnTheHostIsNeverCompiledWrongly) {
  EXPECT_THAT(run_own_optimizer<CountingSgd<halves_late>>(halves_late),
              HasSubstr("may keep state on the host"));
  EXPECT_THAT(run_own_optimizer<Promising<CountingSgd<decays>>>(decays), HasSubstr("host changes"));
  EXPECT_EQ(run_own_optimizer<Promising<CountingSgd<stays>>>(stays), "");
  // Half the rate is a number that the compiled step could not follow through a schedule.
  EXPECT_THAT(run_own_optimizer<Promising<CountingSgd<stays>>>(stays, true),
              HasSubstr("host changes"));

  EXPECT_TRUE(
      keeps_state_in_tensors(*make_loss([](const LossInput& in) { return in.error.sum(); })));
  EXPECT_FALSE(keeps_state_in_tensors(
      *make_loss([count = 0](const LossInput& in) mutable { return in.error.sum() * ++count; })));
}

// y(n) = a·y(n − 1) + b·x(n)
struct OnePole : RecurrentController, StateInTensors {
  explicit OnePole(const ModelContext& context)
      : a(register_parameter("a", torch::full({context.runs, 1}, 0.5, context.tensors))),
        b(register_parameter("b", torch::full({context.runs, 1}, 0.1, context.tensors))) {}

  Index state_size() const override { return 1; }
  Index horizon() const override { return 3; }
  Tensor advance(const Tensor& window, Tensor& state) override {
    state = a * state + b * window.select(1, 0);
    return state.unsqueeze(1);
  }

  Tensor a, b;
};

// The same by hand: the output goes on from its true state, and the gradient comes from running the
// last frames again, with the sensitivities of y to a and b.
Signal textbook_one_pole(const Problem& problem) {
  const Index taps = problem.secondary.taps, replayed = taps - 1 + 3;
  Signal error = problem.disturbance;
  std::vector<double> y(error.frames);
  double a = 0.5, b = 0.1;
  const auto x = [&](Index n) { return n < 0 ? 0 : problem.reference(n, 0); };
  const auto played = [&](Index n) { return n < 0 ? 0 : y[n]; };
  for (Index n = 0; n < error.frames; ++n) {
    y[n] = a * played(n - 1) + b * x(n);
    for (Index m = 0; m < error.channels; ++m) {
      for (Index l = 0; l < taps; ++l) error(n, m) -= problem.secondary(m, 0, l) * played(n - l);
    }
    double state = played(n - replayed - 1), by_a = 0, by_b = 0, step_a = 0, step_b = 0;
    for (Index l = replayed; l >= 0; --l) {
      by_a = a * by_a + state;
      by_b = a * by_b + x(n - l);
      state = a * state + b * x(n - l);
      for (Index m = 0; l < taps && m < error.channels; ++m) {
        step_a += problem.step * error(n, m) * problem.estimate(m, 0, l) * by_a;
        step_b += problem.step * error(n, m) * problem.estimate(m, 0, l) * by_b;
      }
    }
    a += step_a;
    b += step_b;
  }
  return error;
}

const ModelType kOnePole{
    {"one-pole", "", {}},
    [](const Options&, const ModelContext& context) -> std::shared_ptr<Controller> {
      return std::make_shared<OnePole>(context);
    }};

TEST(OwnComponents, ARecurrentControllerMovesItsStateOnOnceAFrame) {
  Random random(322);
  Problem problem = random_problem(random, {1, 1, 2, 1, 4, 300}, false);
  problem.estimate = random_filters(random, 2, 1, 4);
  problem.step = 1e-3;
  auto setup = setup_of(problem);
  setup.filter.model = {&kOnePole, {}};
  setup.filter.chunk_length = 64;
  ASSERT_EQ(plan_compiling(setup.task()).why_eager, "");
  for (const Backend& backend : {kAutograd64, kCompiled64}) {
    setup.backend = backend;
    const Signal error = solve(setup, problem.step, backend).error;
    EXPECT_LT(relative_error(error.values, textbook_one_pole(problem).values), 1e-9)
        << backend.engine_name();
    EXPECT_EQ(solve_in_pieces(setup, problem.step).values, error.values) << backend.engine_name();
  }

  // With a step of zero, neither blocks nor the frame-by-frame outputs of a closed loop change it.
  setup.scene.returns = {{random_filters(random, 1, 1, 3)}};
  const Signal expected = solve(setup, 0, kAutograd64).error;
  setup.filter.block = 8;
  for (const Backend& backend : {kAutograd64, kCompiled64})
    EXPECT_LT(relative_error(solve(setup, 0, backend).error.values, expected.values), 1e-12)
        << backend.engine_name();
}

struct Gru : RecurrentController, StateInTensors {
  explicit Gru(const ModelContext& context) {
    Index seed = 0;
    for (const auto& [name, shape] : {std::pair<const char*, std::vector<Index>>{"in", {1, 12, 2}},
                                      {"hidden", {1, 12, 4}},
                                      {"out", {1, 4, 3}}})
      matrices.push_back(register_parameter(
          name, (torch::arange(c10::multiply_integers(shape), context.tensors) + ++seed)
                        .sin()
                        .view(shape) /
                    3));
  }

  Index state_size() const override { return 4; }
  Index horizon() const override { return 2; }
  Tensor advance(const Tensor& window, Tensor& state) override {
    state = torch::gru_cell(window.select(1, 0), state, matrices[0][0], matrices[1][0]);
    return state.unsqueeze(1).bmm(matrices[2]);
  }

  std::vector<Tensor> matrices;
};

TEST(OwnComponents, AGruCompilesAndMatchesEager) {
  const ModelType type{
      {"gru", "", {}},
      [](const Options&, const ModelContext& context) -> std::shared_ptr<Controller> {
        return std::make_shared<Gru>(context);
      }};
  Random random(323);
  auto setup = setup_of(random_problem(random, {2, 3, 1, 1, 2, 200}, false), "adam");
  setup.filter.model = {&type, {}};
  ASSERT_EQ(plan_compiling(setup.task()).why_eager, "");
  EXPECT_LT(relative_error(solve(setup, 1e-2, kCompiled64).error.values,
                           solve(setup, 1e-2, kAutograd64).error.values),
            1e-9);
}

TEST(OwnComponents, APlainControllerThatCarriesAStateIsRefused) {
  struct Carrying : Controller {
    Tensor gain = register_parameter("gain", torch::ones({1, 1, 1})),
           sum = register_buffer("sum", torch::zeros({1, 1, 1}));
    Index history() const override { return 0; }
    Tensor forward(const Tensor& x) override { return gain * x + sum.add_(x.sum()); }
  };
  const auto controller = std::make_shared<Carrying>();
  AdaptiveFilter filter({controller,
                         {std::make_shared<SquaredLoss>()},
                         std::make_shared<torch::optim::SGD>(controller->parameters(), 0.1),
                         FirMatrix(1, 1, 3)});
  EXPECT_THAT(refusal([&] { filter.process(torch::ones({1, 4, 1})); }),
              HasSubstr("RecurrentController"));
}

}  // namespace
}  // namespace antiphase::test
