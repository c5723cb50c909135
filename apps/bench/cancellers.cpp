#include <dlfcn.h>
#include <fmt/format.h>
#include "antiphase/echo_canceller.hpp"
#include "bench.hpp"
#include "core/stopwatch.hpp"
#include "support/speex.hpp"

namespace antiphase::bench {
namespace {

void* liquid_library() {
  static void* const library = dlopen("libliquid.so.1", RTLD_NOW);
  return library;
}

template <class Type>
Type* liquid(const std::string& name) {
  return reinterpret_cast<Type*>(dlsym(liquid_library(), ("eqlms_rrrf_" + name).c_str()));
}

Measurement run_liquid(const Problem& problem) {
  const Chunk signals = problem.signals();
  const std::vector<float> x(signals.reference.values.begin(), signals.reference.values.end()),
      d(signals.disturbance.values.begin(), signals.disturbance.values.end());
  std::vector<float> weights(problem.setup.filter.taps);
  void* filter = liquid<void*(float*, unsigned)>("create")(weights.data(), weights.size());
  liquid<int(void*, float)>("set_bw")(filter, static_cast<float>(problem.step));
  const auto push = liquid<int(void*, float)>("push");
  const auto execute = liquid<int(void*, float*)>("execute");
  const auto step = liquid<int(void*, float, float)>("step");
  const Stopwatch stopwatch;
  for (size_t n = 0; n < x.size(); ++n) {
    float y = 0;
    push(filter, x[n]);
    execute(filter, &y);
    step(filter, d[n], y);
  }
  const double seconds = stopwatch.seconds();
  liquid<int(void*, float*)>("copy_coefficients")(filter, weights.data());
  liquid<int(void*)>("destroy")(filter);
  return {seconds / static_cast<double>(x.size()), {weights.begin(), weights.end()}};
}

void add_nlms_and_rls(Suite& suite) {
  for (const auto& [taps, nlms_target, rls_target] :
       {std::tuple{16, 3, 30}, {100, 0, 0}, {512, 15, 4}}) {
    const Shape shape{1, 1, 1, taps, 0};
    const std::string size = " " + shape.name();
    Problem problem = white_noise_problem(shape, 524288);
    const Problem rls = problem.with("optimizer", "rls:forgetting=0.9999,delta=0.01")
                            .with_frames(std::max(4096, (1 << 25) / (taps * taps)));
    problem.setup.filter.eps = 1e-12;
    problem.step = 0.1;
    if (liquid_library() != nullptr)
      compare(suite, "nlms" + size, problem, "liquid-dsp" + size, run_liquid, 65536, nlms_target);
    if (!python_peers()) continue;
    compare(suite, "rls" + size, rls, "pyroomacoustics" + size, python_solver("pyroomacoustics"),
            2048, rls_target);
    if (taps != 16) continue;
    compare(suite, "nlms" + size, problem, "padasip nlms" + size, python_solver("padasip nlms"),
            8192, 0);
    compare(suite, "rls" + size, rls, "padasip rls" + size, python_solver("padasip rls"), 8192, 0);
  }
}

// They are different algorithms, so the check is how much of the echo each removes in the last
// second.
void add_kalman(Suite& suite) {
  if (!test::Speex().available()) return;
  const Problem problem = white_noise_problem({1, 1, 1, 4096, 0}, 160000).with("model", "subband");
  const auto speex = [signals = problem.signals()] {
    return test::Speex().cancel(signals.reference, signals.disturbance, 4096);
  };
  suite.add("speexdsp N4096", [=] {
    const Stopwatch stopwatch;
    speex();
    return stopwatch.seconds() / 160000;
  });
  for (const std::string form : {"full", "diagonal"}) {
    const Problem ours = problem.with("optimizer", "kalman:covariance=" + form);
    const auto check = [=] {
      Simulation simulation(ours.setup, {{0, 1}});
      while (!simulation.done()) simulation.advance();
      const Energies& last = simulation.track(0).meter.last;
      return fmt::format("{:.0f} against {:.0f} dB", last.reduction_db(),
                         decibels(last.disturbance, energy(speex().slice(144000, 16000).values)));
    };
    suite.ratios.push_back(
        {suite.add("kalman N4096, " + form, timed(ours)), "speexdsp N4096", 2, check});
  }
  for (const double suppression : {0, 1}) {
    const auto live = [suppression, signals = problem.signals()] {
      const std::vector<float> far(signals.reference.values.begin(),
                                   signals.reference.values.end());
      std::vector<float> mic(signals.disturbance.values.begin(), signals.disturbance.values.end());
      EchoCanceller canceller({.suppression = suppression});
      const Stopwatch stopwatch;
      for (size_t first = 0; first < mic.size(); first += 160) {
        const std::span buffer = std::span(mic).subspan(first, 160);
        canceller.process(std::span(far).subspan(first, 160), buffer, buffer);
      }
      return std::pair{stopwatch.seconds() / 160000, canceller.erle_db()};
    };
    suite.ratios.push_back(
        {suite.add(suppression > 0 ? "EchoCanceller" : "EchoCanceller, no suppressor",
                   [live] { return live().first; }),
         "speexdsp N4096", suppression > 0 ? 0.0 : 2.0,
         [live] { return fmt::format("{:.0f} dB before suppression", live().second); }});
  }
}

// x(t + 6) from x(t − 18), x(t − 12), x(t − 6) and x(t), for the Mackey-Glass equation with a delay
// of 17.
Problem mackey_glass(Index epochs) {
  constexpr Index kRows = 500, kSteps = 10;
  std::vector<double> series(17 * kSteps, 0);
  series.push_back(1.2);
  while (std::ssize(series) < (kRows + 150) * kSteps) {
    const double now = series.back(), earlier = series[series.size() - 1 - 17 * kSteps];
    series.push_back(now + (0.2 * earlier / (1 + std::pow(earlier, 10)) - 0.1 * now) / kSteps);
  }
  Signal x(kRows, 4), d(kRows, 1);
  for (Index t = 0; t < kRows; ++t) {
    for (Index j = 0; j < 5; ++j) (j < 4 ? x(t, j) : d(t, 0)) = series[(116 + t + 6 * j) * kSteps];
  }
  Problem problem = white_noise_problem({1, 1, 1, 1, 0}, kRows)
                        .with("model", "anfis:layout=pure,lags=0,memberships=2")
                        .with("optimizer", "rls");
  Setup& setup = problem.setup;
  setup.scene.open = side_by_side(source_of("x", x, 0), source_of("d", d, 0));
  setup.scene.references = setup.filter.references = 4;
  setup.filter.levels.reference.assign(4, 1);
  setup.training = {epochs, kRows, true};
  setup.backend.float64 = true;
  return problem;
}

void add_anfis(Suite& suite) {
  const Problem online =
      white_noise_problem({1, 1, 1, 16, 0}, 65536).with("model", "anfis").with("optimizer", "rls");
  suite.ratios.push_back({suite.add("anfis N16", timed(online)),
                          suite.add("real time at 16 kHz", [] { return 1.0 / 16000; }), 2});
  if (!python_peers()) return;
  const auto toolbox = [] { return python_solver("anfis_toolbox")(mackey_glass(1)); };
  const auto check = [=] {
    const Problem first = mackey_glass(1);
    Simulation simulation(first.setup, {{0, 1}});
    while (!simulation.done()) simulation.advance();
    return difference({simulation.track(0).meter.whole.mse()}, toolbox().values);
  };
  suite.ratios.push_back(
      {suite.add("anfis, an epoch", [] { return run_ours(mackey_glass(100)).seconds * 500 / 100; }),
       suite.add("anfis-toolbox, an epoch", [=] { return toolbox().seconds * 500 / 10; }), 30,
       check});
}

}  // namespace

void add_cancellers(Suite& suite) {
  add_nlms_and_rls(suite);
  add_kalman(suite);
  add_anfis(suite);
}

}  // namespace antiphase::bench
