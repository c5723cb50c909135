#include "antiphase/models/convolution.hpp"
#include "support/expect.hpp"
#include "support/gradient_check.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

TEST(Convolution, ByFftMatchesThePlainSumAndItsGradients) {
  Random random(231);
  for (const auto& [inputs, outputs, taps, count] :
       {std::array<Index, 4>{1, 1, 25, 25}, {3, 7, 40, 89}, {18, 2, 100, 29}}) {
    const FirMatrix filters = random_filters(random, outputs, inputs, taps);
    const Signal signal = random_signal(random, taps - 1 + count, inputs);
    const torch::Tensor window =
        (to_tensor(signal, torch::kFloat64) * torch::tensor({2.0, 1.0}).view({2, 1, 1}))
            .requires_grad_();
    const torch::Tensor weights =
        oldest_first(to_tensor(filters, torch::kFloat64).repeat({2, 1, 1, 1})).requires_grad_();
    FixedFilter fixed(to_tensor(filters, torch::kFloat64));
    const Signal expected = textbook_convolve(filters, signal).slice(taps - 1, count);
    EXPECT_LT(relative_error(to_array(convolve(window, weights)[1]).values, expected.values),
              1e-12);
    EXPECT_LT(
        relative_error(to_array(convolve_by_torch_fft(window, weights)[1]).values, expected.values),
        1e-12);
    EXPECT_LT(relative_error(to_array(fixed(window)[1]).values, expected.values), 1e-12);
    EXPECT_LT(gradient_error(
                  [&] { return (convolve(window, weights).sin() + fixed(window).cos()).sum(); },
                  {window, weights}),
              1e-6);
  }
}

}  // namespace

}  // namespace antiphase::test
