// The defaults look at the whole recording. Nothing else may look ahead.
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

constexpr Index kFrames = 24000, kPresent = 15011;

// `signal` starts at the frame `start`. From `kPresent` on it becomes another, much louder one.
Signal with_another_future(Signal signal, Index start = 0) {
  for (Index t = std::max<Index>(kPresent - start, 0); t < signal.frames; ++t) {
    for (Index channel = 0; channel < signal.channels; ++channel)
      signal(t, channel) = 0.1 - 3 * signal(t, channel);
  }
  return signal;
}

double difference(const Signal& one, const Signal& other, Index frames) {
  return relative_error(one.slice(0, frames).values, other.slice(0, frames).values);
}

class Causality : public WithFolder {
 protected:
  Causality() {
    for (double& sample : mic.values) sample += 0.05;
  }

  Random random{29};
  Signal far = babble(random, kFrames), mic = through_room(random, far, 700);
};

TEST_F(Causality, OnceTheDefaultsAreSettledNoErrorDependsOnALaterSample) {
  const std::string reference = "reference=" + save_wav("x.wav", far, 16000),
                    mixture = "mixture=" + save_wav("d.wav", mic, 16000);
  const std::vector<std::pair<std::string, std::vector<std::string>>> runs{
      {"cancel", {reference, mixture}},
      {"cancel", {reference, mixture, "algorithm=rls", "taps=32", "align=on"}},
      {"anc", {reference, "channels=2x2x3", "taps=64", "normalize-references=true"}},
      {"anc", {reference, "channels=1x2x3", "taps=64", "loss=huber"}},
      {"anc", {reference, "channels=1x2x3", "taps=64", "algorithm=newton"}},
      {"anc", {reference, "channels=1x1x1", "taps=64", "online-modelling=-15"}}};
  for (auto [job, settings] : runs) {
    SCOPED_TRACE(settings.back());
    settings.emplace_back("precision=float64");
    const Case one = Study::plan(cases_of(job, settings)).cases[0];
    EXPECT_TRUE(job != "cancel" || (one.reference_shift > 0 && !one.inputs->offsets.empty()));
    auto changed = *one.setup;
    changed.scene.open = [&](Index trial) -> ChunkStream {
      return [read = one.setup->scene.open(trial), start = Index{0}](Index count) mutable {
        const Chunk chunk = read(count);
        const Index first = std::exchange(start, start + count);
        return Chunk{with_another_future(chunk.reference, first),
                     with_another_future(chunk.disturbance, first), chunk.clean};
      };
    };
    const Signal errors = solve(*one.setup, one.step(), changed.backend).error,
                 other = solve(changed, one.step(), changed.backend).error;
    EXPECT_LT(difference(other, errors, kPresent - one.latency()), 1e-9);
    EXPECT_GT(difference(other, errors, kPresent + 1), 1e-3);
  }
}

TEST_F(Causality, NlmsWithItsSettingsStatedIsCausalFromTheInputsOn) {
  const auto effect_of_the_future = [&](Experiment experiment) {
    experiment.job = "cancel";
    experiment.algorithm = "nlms";
    experiment.precision = "float64";
    const auto errors = [&](const Signal& reference, const Signal& mixture) {
      experiment.reference = experiment.add_array("x", {reference.array(), 16000});
      experiment.mixture = experiment.add_array("d", {mixture.array(), 16000});
      return run(experiment, {.keep_errors = true}).errors;
    };
    const Signal original = errors(far, mic);
    return difference(errors(with_another_future(far), with_another_future(mic)), original,
                      kPresent);
  };
  Experiment stated;
  stated.step = 0.1;
  stated.eps = 1e-3;
  stated.offsets = "keep";
  EXPECT_LT(effect_of_the_future(stated), 1e-9);
  EXPECT_GT(effect_of_the_future({}), 1e-3);
}

}  // namespace
}  // namespace antiphase::test
