// The baseline of the kernel's speed targets. It is built with -O3 -march=native -ffast-math, and
// keeps each history twice so that every window is contiguous.
#include <benchmark/benchmark.h>

#include "antiphase/core/stopwatch.hpp"
#include "antiphase/sim/random.hpp"
#include "bench.hpp"

namespace antiphase::bench {
namespace {

using Floats = std::vector<float>;

float dot(const float* a, const float* b, Index n) {
  float sum = 0;
  for (Index i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void add_scaled(float* __restrict to, const float* __restrict from, float gain, Index n) {
  for (Index i = 0; i < n; ++i) to[i] += gain * from[i];
}

}  // namespace

double time_textbook_loop(const Shape& shape, Index samples) {
  const auto [J, K, M, N, L] = shape;
  Random random(1, 0, Purpose::kNoise);
  const auto noise = [&](Index count, double deviation) {
    const Signal signal = random.noise(count, 1, deviation);
    return Floats(signal.values.begin(), signal.values.end());
  };
  const Index past = std::max(N, L);
  const Floats x = noise(J * (past + samples), 1), d = noise(samples * M, 1),
               s = noise(M * K * L, 0.05);
  Floats w(K * J * N), y(K * 2 * L), filtered(K * J * M * 2 * N), e(M);

  const Stopwatch stopwatch;
  for (Index n = 0; n < samples; ++n) {
    const Index y_slot = n % L, x_slot = n % N;
    const auto window = [&](Index j, Index length) {
      return &x[j * (past + samples) + past + n + 1 - length];
    };
    for (Index k = 0; k < K; ++k) {
      float output = 0;
      for (Index j = 0; j < J; ++j) output += dot(&w[(k * J + j) * N], window(j, N), N);
      y[k * 2 * L + y_slot] = y[k * 2 * L + y_slot + L] = output;
    }
    for (Index m = 0; m < M; ++m) {
      e[m] = d[n * M + m];
      for (Index k = 0; k < K; ++k) e[m] -= dot(&s[(m * K + k) * L], &y[k * 2 * L + y_slot + 1], L);
    }
    for (Index k = 0; k < K; ++k) {
      for (Index j = 0; j < J; ++j) {
        for (Index m = 0; m < M; ++m) {
          float* history = &filtered[((k * J + j) * M + m) * 2 * N];
          history[x_slot] = history[x_slot + N] = dot(&s[(m * K + k) * L], window(j, L), L);
        }
      }
    }
    for (Index kj = 0; kj < K * J; ++kj) {
      for (Index m = 0; m < M; ++m) {
        add_scaled(&w[kj * N], &filtered[(kj * M + m) * 2 * N + x_slot + 1], 1e-7F * e[m], N);
      }
    }
    benchmark::DoNotOptimize(e[0]);
  }
  return stopwatch.seconds() / static_cast<double>(samples);
}

}  // namespace antiphase::bench
