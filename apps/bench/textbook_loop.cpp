// The baseline of the kernel's speed targets. It is built with -O3 -march=native -ffast-math, and
// keeps each history twice so that every window is contiguous.

#include "bench.hpp"
#include "core/stopwatch.hpp"

namespace antiphase::bench {
namespace {

using Floats = std::vector<float>;

float dot(const float* a, const float* b, Index n) {
  float sum = 0;
  for (Index i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void reverse_filters(Floats& filters, Index taps) {
  for (auto first = filters.begin(); first != filters.end(); first += taps)
    std::reverse(first, first + taps);
}

void add_scaled(float* __restrict to, const float* __restrict from, float gain, Index n) {
  for (Index i = 0; i < n; ++i) to[i] += gain * from[i];
}

}  // namespace

Measurement run_textbook_loop(const Problem& problem) {
  const FirMatrix& path = problem.setup.scene.secondary;
  const Chunk signals = problem.signals();
  const Index J = signals.reference.channels, K = path.inputs, M = path.outputs;
  const Index N = problem.setup.filter.taps, L = path.taps, samples = signals.reference.frames;
  const Index past = std::max(N, L);
  const auto step = static_cast<float>(problem.step);
  const Floats d(signals.disturbance.values.begin(), signals.disturbance.values.end());
  Floats x(J * (past + samples)), s(path.values.begin(), path.values.end());
  for (Index i = 0; i < samples * J; ++i)
    x[i % J * (past + samples) + past + i / J] = static_cast<float>(signals.reference.values[i]);
  reverse_filters(s, L);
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
        add_scaled(&w[kj * N], &filtered[(kj * M + m) * 2 * N + x_slot + 1], step * e[m], N);
      }
    }
  }
  const double seconds = stopwatch.seconds();
  reverse_filters(w, N);
  return {seconds / static_cast<double>(samples), {w.begin(), w.end()}};
}

}  // namespace antiphase::bench
