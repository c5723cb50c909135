#include "dsp/path_effects.hpp"
#include "io/mat.hpp"
#include "report/findings.hpp"
#include "report/summary.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using Rig = WithFolder;

// Everything that can stand between y and the microphones, for the plain loop below.
struct Effects {
  FirMatrix later, feedback, feedback_estimate;
  Index change_at;
  double saturation;
  bool hybrid;
};

double heard(const FirMatrix& paths, Index output, const Signal& input, Index n) {
  double sum = 0;
  for (Index i = 0; i < paths.inputs; ++i) {
    for (Index l = 0; l < paths.taps && l <= n; ++l) sum += paths(output, i, l) * input(n - l, i);
  }
  return sum;
}

Solution textbook_rig(const Problem& problem, const Effects& rig) {
  const Index outside = problem.reference.channels, mics = problem.disturbance.channels;
  Signal e = problem.disturbance, x(e.frames, outside + (rig.hybrid ? mics : 0));
  Signal y(e.frames, problem.secondary.inputs), emitted = y;
  FirMatrix w(y.channels, x.channels, problem.taps), next = w;
  for (Index n = 0; n < e.frames; ++n) {
    for (Index j = 0; j < outside; ++j)
      x(n, j) = problem.reference(n, j) - heard(rig.feedback, j, emitted, n - 1) +
                heard(rig.feedback_estimate, j, y, n - 1);
    for (Index m = 0; rig.hybrid && n > 0 && m < mics; ++m)
      x(n, outside + m) = e(n - 1, m) + heard(problem.estimate, m, y, n - 1);
    for (Index k = 0; k < y.channels; ++k) {
      y(n, k) = heard(w, k, x, n);
      emitted(n, k) = rig.saturation * std::tanh(y(n, k) / rig.saturation);
    }
    for (Index m = 0; m < mics; ++m) {
      e(n, m) -= heard(n < rig.change_at ? problem.secondary : rig.later, m, emitted, n);
      for (Index at = 0; at < std::ssize(w.values); ++at) {
        const Index i = at % w.taps, j = at / w.taps % w.inputs, k = at / w.taps / w.inputs;
        for (Index l = 0; l < problem.estimate.taps && l + i <= n; ++l)
          next.values[at] += problem.step * e(n, m) * problem.estimate(m, k, l) * x(n - l - i, j);
      }
    }
    if ((n + 1) % problem.block == 0) w = next;
  }
  return {e, next};
}

TEST_F(Rig, BothEnginesMatchAPlainLoopWithEveryEffectAtOnce) {
  Random random(181);
  for (const auto& [hybrid, block] : {std::pair{false, 1}, {true, 1}, {true, 3}}) {
    Problem problem = random_problem(random, {2, 3, 4, 5, 7, 4300}, false);
    problem.block = block;
    const Effects effects{random_filters(random, 4, 3, 9),
                          random_filters(random, 2, 3, 6),
                          random_filters(random, 2, 3, 4),
                          4201,
                          0.2,
                          hybrid};
    const Solution expected = textbook_rig(problem, effects);
    for (const std::string engine : {"kernel", "compiled", "autograd"}) {
      Signal errors;
      const StudyResult result = run_settings(
          "anc",
          settings_of(problem,
                      {"secondary-after=" + save_npy("later.npy", effects.later), "change-at=4.201",
                       "feedback=" + save_npy("f.npy", effects.feedback),
                       "feedback-estimate=" + save_npy("g.npy", effects.feedback_estimate),
                       "saturation=0.2", hybrid ? "control=hybrid" : "control=feedforward",
                       "engine=" + engine}),
          &errors);
      expect_same({errors, result.detail->weights}, expected, 1e-9);
    }
  }
}

TEST_F(Rig, ARunWithEffectsResumesExactly) {
  for (const std::vector<std::string>& effects :
       {std::vector<std::string>{"control=hybrid", "estimate-error=0.05", "saturation=0.3",
                                 "mic-snr=20"},
        {"online-modelling=-15"}}) {
    for (const std::string engine : {"kernel", "compiled", "autograd"}) {
      std::vector<std::string> settings{"channels=1x2x1", "taps=16",           "seconds=0.6",
                                        "step=1e-3",      "precision=float64", "engine=" + engine};
      settings.insert(settings.end(), effects.begin(), effects.end());
      const Case one = cases_of("anc", settings)[0];
      Simulation first(*one.setup, {{0, one.step()}}), second(*one.setup, {{0, one.step()}});
      while (first.progress().position < 4096) first.advance();
      second.resume(first.progress(), first.loop().save());
      first.advance();
      second.advance();
      EXPECT_LT(relative_error(second.response(0).error.values, first.response(0).error.values),
                1e-9)
          << effects[0] << engine;
    }
  }
}

// A sample of delay turns 400 Hz by 9 degrees at 16 kHz.
TEST_F(Rig, AToneConvergesWith80DegreesOfPhaseErrorAndDivergesWith100) {
  const auto with = [](double degrees) {
    return run_settings("anc", {"channels=1x1x1", "noise=tones:hertz=400", "taps=40", "seconds=6",
                                "step=0.002", fmt::format("estimate-delay={}", degrees / 9)});
  };
  for (const double sign : {1, -1}) {
    EXPECT_GT(final_db(with(80 * sign)), 30);
    EXPECT_TRUE(with(100 * sign).diverged());
  }
}

TEST_F(Rig, StrongFeedbackHowlsAndNeutralisationCuresIt) {
  FirMatrix leak(1, 1, 21);
  leak.values[20] = 3;
  std::vector<std::string> settings{"channels=1x1x1", "noise=band:low=300,high=3000",
                                    "rate=16000",     "taps=160",
                                    "seconds=3",      "step=0.005",
                                    "algorithm=lms",  "feedback=" + save_npy("f.npy", leak)};
  const StudyResult howling = run_settings("anc", settings);
  ASSERT_TRUE(howling.diverged());
  EXPECT_THAT(report::divergence_message(howling), HasSubstr("--neutralize"));
  settings.emplace_back("neutralize=true");
  EXPECT_GT(final_db(run_settings("anc", settings)), 20);
}

TEST_F(Rig, FeedbackControlCancelsTonesAndNotWhiteNoise) {
  const auto with = [](const std::string& noise) {
    return run_settings(
        "anc", {"channels=1x1x1", "control=feedback", "taps=64", "seconds=3", "noise=" + noise});
  };
  EXPECT_GT(final_db(with("tones")), 30);
  const StudyResult white = with("white");
  EXPECT_LT(final_db(white), 1);
  EXPECT_THAT(report::findings(white), testing::Contains(HasSubstr("not the algorithm")));
}

TEST_F(Rig, LatencyEatsTheCausalMargin) {
  const auto with = [](const std::string& latency) {
    return run_settings("anc", {"channels=1x1x1", "noise=white", "taps=200", "seconds=1",
                                "bound=true", "latency=" + latency});
  };
  const StudyResult prompt = with("0"), late = with("120");
  EXPECT_EQ(prompt.cases[0].inputs->causal_margin, 96);
  EXPECT_EQ(late.cases[0].inputs->causal_margin, -24);
  EXPECT_GT(prompt.bounds[0]->pooled().whole.reduction_db(), 15);
  EXPECT_LT(late.bounds[0]->pooled().whole.reduction_db(), 1);
}

TEST_F(Rig, SensorNoiseSetsTheFloor) {
  for (const std::string sensor : {"mic-snr=10", "reference-snr=10"}) {
    const StudyResult result =
        run_settings("anc", {"channels=1x1x1", "noise=band:low=400,high=4500", "taps=200",
                             "seconds=2", "step=0", "bound=true", sensor});
    // Half of a reference's white noise lies outside the band.
    EXPECT_NEAR(result.bounds[0]->pooled().whole.reduction_db(), sensor[0] == 'm' ? 10.4 : 13, 0.5)
        << sensor;
  }
}

TEST_F(Rig, EachFaultOfTheEstimateIsWhatItSays) {
  const auto with = [](const std::string& setting) {
    return cases_of("anc", {"channels=1x2x3", "seconds=0.1", setting})[0].setup->filter.estimate;
  };
  const FirMatrix truth = with("estimate-gain=1");
  EXPECT_NEAR(misalignment_db(with("estimate-gain=0.9"), truth), -20, 1e-9);
  EXPECT_NEAR(misalignment_db(with("estimate-error=0.1"), truth), -20, 1e-9);
  EXPECT_EQ(with("estimate-delay=3"), truth.tap_range(-3, truth.taps + 3));
  EXPECT_EQ(with("estimate-taps=40"), truth.tap_range(0, 40));
}

TEST_F(Rig, AnIirPathIsItsImpulseResponse) {
  const auto with = [](double pole) {
    return cases_of("anc",
                    {"primary=" + save_npy("p.npy", Array{{3}, {0, 0, 1}}),
                     "secondary=" + save_npy("b.npy", Array{{2}, {0, 2}}),
                     "secondary-denominator=" + save_npy("a.npy", Array{{2}, {2, -2 * pole}}),
                     "rate=16000", "seconds=0.1"})[0]
        .setup->scene.secondary;
  };
  const FirMatrix path = with(0.9);
  EXPECT_LT(std::pow(0.9, path.taps), 1e-7);
  for (Index l = 1; l < path.taps; ++l) EXPECT_NEAR(path.values[l], std::pow(0.9, l - 1), 1e-12);
  EXPECT_THAT(refusal([&] { with(1.01); }), HasSubstr("unstable"));
}

TEST_F(Rig, TheNoiseAndThePrimaryPathChangeAtTheirTime) {
  const auto disturbance = [](std::vector<std::string> settings) {
    settings.insert(settings.end(), {"primary=" + save_npy("p.npy", Array{{2}, {1, 0}}),
                                     "secondary=p.npy", "rate=1000", "noise=white", "seconds=1"});
    return cases_of("anc", settings)[0].setup->scene.open(0)(1000).disturbance;
  };
  const Signal plain = disturbance({});
  const Signal doubled =
      disturbance({"primary-after=" + save_npy("q.npy", Array{{2}, {2, 0}}), "change-at=0.3"});
  const Signal silenced = disturbance({"noise-after=white:level=0"});
  for (Index t = 0; t < 1000; ++t) {
    EXPECT_NEAR(doubled(t, 0), plain(t, 0) * (t < 300 ? 1 : 2), 1e-12);
    EXPECT_NEAR(silenced(t, 0), t < 500 ? plain(t, 0) : 0, 1e-12);
  }
}

TEST_F(Rig, APathFileWithNoRateNeverPassesSilently) {
  io::write_mat("p.mat", "p", {{{1, 2}, {0, 1}}, 8000});
  for (const std::string flag : {"primary-after", "secondary-after", "feedback"}) {
    EXPECT_THAT(refusal([&] {
                  cases_of("anc", {"primary=p.mat", "secondary=p.mat",
                                   flag + "=" + save_npy("q.npy", Array{{2}, {2, 0}})});
                }),
                HasSubstr("stores no sample rate"))
        << flag;
  }
}

TEST_F(Rig, OnlineModellingLearnsThePathAndFollowsItsChange) {
  const FirMatrix first =
      cases_of("anc", {"channels=1x1x2", "seconds=0.1"})[0].setup->scene.secondary;
  const StudyResult result =
      run_settings("anc", {"channels=1x1x2", "noise=band:low=300,high=3000", "taps=160",
                           "rate=16000", "seconds=12", "online-modelling=-15", "change-at=3",
                           "secondary-after=" + save_npy("s.npy", delayed(first, 2))});
  EXPECT_LT(report::estimate_misalignment_db(result).value(), -20);
  EXPECT_GT(final_db(result), 10);
}

TEST_F(Rig, OnlineModellingTakesOnlyItsLengthFromTheEstimateAndSaysWhenControlStarts) {
  const auto with = [](const std::string& setting) {
    return run_settings("anc", {"channels=1x1x2", "noise=band", "taps=128", "seconds=1",
                                "online-modelling=-15", setting});
  };
  const StudyResult plain = with("estimate-gain=1");
  EXPECT_EQ(final_db(with("estimate-gain=-3")), final_db(plain));
  // That would also hold if both runs took S for Ŝ. So the filter must be given nothing but zeros.
  EXPECT_EQ(energy(plain.cases[0].inputs->estimate.values), 0);
  EXPECT_NE(plain.cases[0].setup->filter.estimate, plain.cases[0].setup->scene.secondary);
  EXPECT_THAT(report::findings(with("seconds=0.2")),
              testing::Contains(HasSubstr("when control could start")));
}

TEST_F(Rig, AutogradLearnsThroughASaturationInTheEstimate) {
  const std::vector<std::string> settings{
      "channels=1x1x1", "noise=tones:hertz=500", "taps=32", "seconds=0.5", "block=8",
      "step=0.01",      "saturation=0.3"};
  std::vector<std::string> aware = settings;
  aware.emplace_back("estimate-saturation=0.3");
  const StudyResult blind = run_settings("anc", settings), seeing = run_settings("anc", aware);
  EXPECT_NE(seeing.cases[0].setup->backend.engine, Engine::kKernel);
  EXPECT_GT(final_db(seeing), 15);
  EXPECT_NE(final_db(seeing), final_db(blind));
}

}  // namespace

}  // namespace antiphase::test
