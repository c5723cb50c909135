#include <fmt/ranges.h>
#include "antiphase/experiment/registry.hpp"
#include "antiphase/experiment/study.hpp"
#include "bench.hpp"
#include "core/stopwatch.hpp"
#include "dsp/path_effects.hpp"
#include "io/npy.hpp"
#include "setup/case.hpp"
#include "signals/synthetic_paths.hpp"

namespace antiphase::bench {
namespace {

// The whole way through the library, with its signals and measurements, for "name=value" settings
// on the default 4x4x4 problem. A compiled run is made shorter.
Timed study(const std::vector<std::string>& settings) {
  return [settings] {
    Experiment experiment;
    experiment.rate = 16000;
    experiment.seconds = 4;
    experiment.step = 1e-6;
    experiment.device = "cpu";
    experiment.threads = 1;
    for (const std::string& pair : settings)
      find_setting(pair.substr(0, pair.find('='))).set(experiment, pair.substr(pair.find('=') + 1));
    if (const Case one = prepare({{"", experiment}})[0];
        one.setup->backend.engine == Engine::kCompiled)
      experiment.seconds =
          std::min(*experiment.seconds, one.setup->filter.optimizer.type->least_squares ? 0.25 : 2);
    const Stopwatch stopwatch;
    const Result result = run(experiment);
    return stopwatch.seconds() / static_cast<double>(result.outcomes[0].scores[0].frames *
                                                     std::ssize(result.outcomes[0].scores));
  };
}

}  // namespace

void add_components(Suite& suite) {
  const std::string plain = suite.add("anc: defaults", study({}));
  const auto add = [&](const std::vector<std::string>& settings,
                       const std::vector<std::string>& unnamed = {}) {
    std::vector<std::string> all = settings;
    all.insert(all.end(), unnamed.begin(), unnamed.end());
    suite.ratios.push_back(
        {suite.add(fmt::format("anc: {}", fmt::join(settings, " ")), study(all)), plain});
  };
  for (const auto& type : registry::models()) {
    // A grid over four references would have 6,561 rules.
    const std::string model = type.info.name == "anfis" ? "anfis:layout=before" : type.info.name;
    if (!type.in_subbands && model != "fir")
      add({"model=" + model, "block=64"}, {"optimizer=sgd", "seconds=0.5"});
  }
  for (const auto& type : registry::losses()) add({"loss=" + type.info.name});
  for (const auto& type : registry::regularizers()) add({"regularizer=" + type.info.name});
  for (const auto& type : registry::optimizers()) {
    if (type.info.name == "rls")
      add({"optimizer=rls", "taps=16"});
    else if (!type.in_subbands)
      add({"optimizer=" + type.info.name}, {"seconds=1"});
  }
  io::write_file(scratch("paths.npy"),
                 io::format_npy(scaled(synthetic_secondary_paths(4, 4), 0.1).array(), true));
  for (const std::string flag : {"feedback", "secondary-after", "primary-after"}) {
    suite.ratios.push_back(
        {suite.add("anc: " + flag, study({flag + "=" + scratch("paths.npy")})), plain});
  }
  for (const std::string effect :
       {"mic-snr=30", "latency=16", "saturation=1", "distortion=0.1", "estimate-error=0.1",
        "noise-after=white", "online-modelling=-15", "weighting=A", "bound=true"})
    add({effect});
  add({"control=hybrid", "estimate-gain=0.9"});
  add({"engine=autograd", "block=64", "trials=16"}, {"seconds=0.5"});
}

}  // namespace antiphase::bench
