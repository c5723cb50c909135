// The compiler on its own: torch code of the kinds that users write, against eager autograd.
#include <torch/autograd.h>

#include "antiphase/models/tensors.hpp"
#include "compile/trace.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

using torch::Tensor;
using Function = std::function<Tensor(const Tensor&)>;

compile::Step step_of(const Function& function, const std::vector<Index>& shape) {
  return {.stages = {{function, shape, {1}}}};
}

// The value of a function and the gradient of a weighted sum of it, side by side.
Function with_gradient(const Function& function) {
  return [function](const Tensor& given) {
    const Tensor x = given.detach().requires_grad_(), value = function(x);
    const Tensor gradient = torch::autograd::grad({value.sin().sum()}, {x})[0];
    return torch::cat({value.detach().flatten(), gradient.flatten()});
  };
}

void expect_compiled_like_eager(const Function& function, const std::vector<Index>& shape) {
  compile::Program program(compile::Trace(step_of(function, shape)).graph());
  for (const Index seed : {101, 102}) {
    const Tensor input = compile::noise(shape, {1}, seed);
    const std::vector<double> expected = to_array(function(input)).values;
    std::vector<double> output(expected.size());
    program.run(0, input.const_data_ptr(), output.data());
    EXPECT_LT(relative_error(output, expected), 1e-12);
  }
}

// One function for each family keeps the number of compilations down.
Function side_by_side_of(const std::vector<Function>& functions) {
  return [functions](const Tensor& x) {
    std::vector<Tensor> values;
    values.reserve(functions.size());
    for (const Function& function : functions) values.push_back(with_gradient(function)(x));
    return torch::cat(values);
  };
}

#define OF_X(value) [&](const Tensor& x) -> Tensor { return value; }

TEST(CompiledOperations, ElementwiseFunctions) {
  expect_compiled_like_eager(
      side_by_side_of(
          {OF_X(x.exp() + x.expm1() - x.exp2()), OF_X((x.abs() + 1).log() * (x * x).log1p()),
           OF_X((x.abs() + 2).log2() / (x.abs() + 2).log10()),
           OF_X(x.sin() * x.cos() + (x / 9).tan()),
           OF_X(x.tanh().asin() + (x.tanh() / 2).acos() + x.atan() + (x.tanh() / 2).atanh()),
           OF_X(x.sinh() - x.cosh() + x.asinh() + (x.abs() + 2).acosh()), OF_X(x.erf() * x.erfc()),
           OF_X(x.abs().pow(1.5) + x.pow(3) + (x.abs() + 1).pow(-0.7) + torch::pow(2, x)),
           OF_X(x.abs().sqrt() + (x * x + 1).rsqrt() + (x * x + 1).reciprocal()),
           OF_X(x.atan2(x.cos()) + x.hypot(x + 1)),
           OF_X(x * (x.floor() + x.ceil() + x.round() + x.trunc() + x.sign())),
           OF_X(x.addcmul(x, x.sin(), 0.3).addcdiv(x, x.cosh(), -2).lerp(x, 0.2)), OF_X(1 - x)}),
      {3, 11});
}

TEST(CompiledOperations, ComparisonsAndActivations) {
  const Tensor target = compile::noise({3, 11}, {1}, 5);
  expect_compiled_like_eager(
      side_by_side_of(
          {OF_X(torch::where(((x > 0.2) & (x <= 1)) | (x < -1), x * x, -x)),
           OF_X(x.masked_fill(~(x >= 0).logical_or(x == 3).logical_and(x != 4), 7)),
           OF_X(x.clamp(-0.3, 0.8) + x.clamp_min(0.1) + x.clamp_max(target)),
           OF_X(torch::maximum(x, target) * torch::minimum(x, -target) + torch::max(x, -x)),
           OF_X(x.relu() + torch::leaky_relu(x, 0.1) + x.sigmoid() + torch::silu(x)),
           OF_X(torch::softplus(x, 2, 3) + torch::log_sigmoid(x)),
           OF_X(x.softmax(0) + x.softmax(-1)),
           OF_X(torch::mse_loss(x, target) +
                torch::huber_loss(x, target, at::Reduction::None, 0.5)),
           OF_X(x * (x > 0).sum())}),
      {3, 11});
}

TEST(CompiledOperations, ReductionsAndProducts) {
  const Tensor matrix = compile::noise({37, 5}, {1}, 6), vector = compile::noise({37}, {1}, 7);
  expect_compiled_like_eager(
      side_by_side_of({OF_X(x.sum()), OF_X(x.sum(0) * x.mean(1, true)), OF_X(x.amax(1) - x.amin(1)),
                       OF_X(x.norm()), OF_X(x.norm(1, 0) + x.norm(3, 0)),
                       OF_X(torch::linalg_vector_norm(x, 2, 1)), OF_X(x.mm(matrix)),
                       OF_X(x.mv(vector) * x[0].dot(x[1])), OF_X(x.t().mm(x)),
                       OF_X(torch::linear(x, matrix.t(), x[0].slice(0, 0, 5))),
                       OF_X(x.view({2, 3, 37}).matmul(matrix.expand({2, 37, 5}) * x[0][0])),
                       OF_X(torch::outer(x[0], x[1])),
                       OF_X(torch::einsum("ij,ik->jk", {x, x.cos()}).sum(1))}),
      {6, 37});
}

TEST(CompiledOperations, SlicesAndJoins) {
  expect_compiled_like_eager(
      side_by_side_of({OF_X(torch::cat({x.slice(1, 1, 9, 2), x.flip(1), x.narrow(1, 3, 0)}, 1)),
                       OF_X(torch::stack({x[0], x[2]}, 1)),
                       OF_X(torch::constant_pad_nd(x, {2, -1, 0, 1}, 0.5)), OF_X(x.diff(1, 1)),
                       OF_X(x.unfold(1, 4, 2)), OF_X(x.repeat({2, 1})), OF_X(x.diagonal()),
                       OF_X(torch::diag_embed(x)), OF_X(x.chunk(2, 1)[1].t().contiguous())}),
      {4, 12});
}

TEST(CompiledOperations, AGruCell) {
  const Tensor input = compile::noise({15, 3}, {1}, 8), bias = compile::noise({15}, {1}, 9),
               frame = compile::noise({1, 3}, {1}, 10);
  expect_compiled_like_eager(with_gradient([&](const Tensor& x) {
                               const Tensor once =
                                   torch::gru_cell(frame, x.narrow(0, 0, 1), input, x, bias, bias);
                               return torch::gru_cell(frame, once, input, x, bias, bias);
                             }),
                             {15, 5});
}

// Long and short axes in random orders bring the passes that inline, transpose and fuse into play.
TEST(CompiledOperations, RandomChainsOfViewsAndArithmetic) {
  for (Index seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const auto chain = [seed](Tensor x) {
      Random random(seed);
      for (int link = 0; link < 9; ++link) {
        const Index axis = uniform(random, 0, 2);
        const std::array<Function, 8> links{
            OF_X(x.transpose(axis, (axis + 1) % 3).contiguous()),
            OF_X(x.flip(axis) * x),
            OF_X(x + x.sum(axis, true) / 9),
            OF_X(x.reshape({x.size(2), x.size(0), x.size(1)}).tanh()),
            OF_X(torch::cat({x.narrow(axis, 0, 1), x}, axis)),
            OF_X(x.slice(axis, x.size(axis) > 2 ? 1 : 0) * 0.7),
            OF_X(x.clone().mul_(x.select(axis, 0).unsqueeze(axis)).add_(x)),
            OF_X(x.bmm(x.mT().bmm(x) / 99).atan())};
        x = links[uniform(random, 0, 7)](x);
      }
      return x;
    };
    expect_compiled_like_eager(with_gradient(chain), {2 + seed % 3, 96, 3 + seed % 2});
  }
}

TEST(CompiledOperations, ANanReachesTheOutput) {
  const Function function =
      OF_X(torch::stack({x.amax(), x.amin(), x.clamp(-1, 1).sum(), x.relu().sum(), (x * 0).sum(),
                         torch::maximum(x * 0 + 1, x).sum()}));
  compile::Program program(compile::Trace(step_of(function, {40})).graph());
  std::vector<double> input(40, 1), output(6);
  input[17] = NAN;
  program.run(0, input.data(), output.data());
  EXPECT_THAT(output, testing::Each(testing::IsNan()));
}

std::string why_unsupported(const Function& function) {
  try {
    const compile::Trace trace(step_of(function, {1, 1, 4}));
    trace.check(compile::Program(trace.graph()));
  } catch (const compile::Unsupported& reason) {
    return reason.what();
  }
  return "compiled";
}

TEST(CompiledOperations, WhatCannotBeRepeatedIsDeclinedWithItsReason) {
  double count = 0;
  Tensor state = torch::zeros({1, 1, 4}, torch::kFloat64);
  EXPECT_THAT(why_unsupported(OF_X(x * x.sum().item<double>())), HasSubstr("on the host"));
  EXPECT_THAT(why_unsupported(OF_X(x / ++count)), HasSubstr("host changes"));
  EXPECT_THAT(why_unsupported(OF_X(x * *x.const_data_ptr<double>())), HasSubstr("host changes"));
  EXPECT_THAT(why_unsupported(OF_X(std::fmod(++count, 2) == 0 ? x.sin() : x.cos())),
              HasSubstr("operations differ"));
  EXPECT_THAT(why_unsupported(OF_X(state = 0.9 * state + x)), HasSubstr("in place"));
  EXPECT_THAT(why_unsupported(OF_X(x + torch::randn_like(x))), HasSubstr("the operation normal"));
  EXPECT_THAT(why_unsupported(OF_X(std::get<0>(x.sort()))), HasSubstr("the operation sort"));

  Tensor mean;
  EXPECT_THAT(why_unsupported(OF_X(mean.defined() ? mean.lerp_(x, 0.1) : mean = x.clone())),
              HasSubstr("first steps"));
  EXPECT_EQ(why_unsupported(OF_X(state.lerp_(x, 0.1))), "compiled");
}

#undef OF_X

}  // namespace
}  // namespace antiphase::test
