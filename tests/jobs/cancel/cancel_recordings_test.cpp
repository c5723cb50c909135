#include "io/input.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/speex.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

class CancelRecordings : public WithRealData {
 protected:
  static std::string clip(const std::string& name, const char* part) {
    return data(fmt::format("echo/{}_{}.wav", name, part));
  }
  static Signal samples(const std::string& file) { return read_all(io::open_signal(file).source); }
  static bool knows_near_end(const std::string& name) {
    return std::filesystem::exists(clip(name, "near"));
  }

  static double our_erle(const std::string& name, const std::string& reference) {
    std::vector<std::string> settings{"reference=" + reference, "mixture=" + clip(name, "mic"),
                                      "taps=4096"};
    if (knows_near_end(name)) settings.push_back("clean=" + clip(name, "near"));
    return run_settings("cancel", settings).outcomes[0].pooled().whole.erle_db();
  }

  // Speex notches out DC, so it is scored against the near end after that notch.
  static double speex_erle(const Speex& speex, const std::string& name) {
    const Signal mixture = samples(clip(name, "mic"));
    const Signal silence(mixture.frames, 1);
    const Signal near = knows_near_end(name) ? samples(clip(name, "near")) : silence;
    const Signal residual = mixed(speex.cancel(samples(clip(name, "far")), mixture, 4096),
                                  speex.cancel(silence, near, 4096), -1);
    return decibels(energy(mixed(mixture, near, -1).values), energy(residual.values));
  }

  // x(t−18), x(t−12), x(t−6), x(t) and the target x(t+6), for t from 117 to 1116.
  static Signal predict_mackey_glass(Index epochs) {
    const Signal series = samples(data("anfis/mgdata.dat"));
    Signal rows(1000, 5);
    for (Index i = 0; i < 5000; ++i) rows(i / 5, i % 5) = series(99 + i / 5 + 6 * (i % 5), 0);
    save_npy("rows.npy", rows);
    Signal errors;
    run_settings("cancel",
                 {"reference=rows.npy:1-4", "mixture=rows.npy:5",
                  "model=anfis:layout=pure,lags=0,memberships=2", fmt::format("epochs={}", epochs),
                  "train=0.5", "freeze=true", "precision=float64"},
                 &errors);
    return errors;
  }
};

TEST_F(CancelRecordings, KalmanBeatsSpeex) {
  const Speex speex;
  if (!speex.available()) GTEST_SKIP() << "speexdsp is not installed";
  double lead = 0;
  for (const char* name :
       {"fst_drift", "fst_longdelay", "dt_QtLE", "dtmove_QtLE", "nst", "mix_drift", "mix_longdelay",
        "syn_dt", "syn_pathchange", "syn_realrir"}) {
    const double ours = our_erle(name, clip(name, "far"));
    const double theirs = speex_erle(speex, name);
    fmt::println("{:15} ERLE {:5.2f} dB, Speex {:5.2f} dB", name, ours, theirs);
    EXPECT_GT(ours, theirs - 0.1) << name;
    if (knows_near_end(name)) lead += (ours - theirs) / 5;
  }
  fmt::println("Mean lead where the near end is known: {:.2f} dB", lead);
  EXPECT_GE(lead, 6);
}

TEST_F(CancelRecordings, KalmanIgnoresTheReferencesLevelAndAnUnrelatedVoice) {
  const Signal far = samples(clip("mix_longdelay", "far"));
  const double usual = our_erle("mix_longdelay", clip("mix_longdelay", "far"));
  for (const double gain : {0.1, 10.0}) {
    EXPECT_NEAR(our_erle("mix_longdelay",
                         save_wav("far.wav", mixed(Signal(far.frames, 1), far, gain), 16000)),
                usual, 1);
  }
  for (const char* name : {"nst", "dt_QtLE"})
    EXPECT_NEAR(our_erle(name, clip("syn_realrir", "far")), 0, 0.2) << name;
}

TEST_F(CancelRecordings, HybridLearningMatchesMatlabOnMackeyGlass) {
  const Signal matlab = samples(data("anfis/mgdata_hybrid_offline_check.dat"));
  const Signal errors = predict_mackey_glass(10);
  for (Index row = 0; row < 1000; ++row)
    ASSERT_NEAR(matlab(row, 0) - errors(row, 0), matlab(row, 1), 1e-6);
  EXPECT_LE(std::sqrt(energy(predict_mackey_glass(500).slice(500, 500).values) / 500), 0.0015);
}

}  // namespace
}  // namespace antiphase::test
