#pragma once

#include "antiphase/experiment/registry.hpp"
#include "support/closed_loop.hpp"

namespace antiphase::test {

/// Settings of small runs that between them use every component in the registry.
inline std::vector<std::pair<std::string, std::vector<std::string>>> runs_of_every_component() {
  std::vector<std::pair<std::string, std::vector<std::string>>> runs;
  const auto add = [&](const std::string& job, std::vector<std::string> settings) {
    const std::vector<std::string> shared =
        job == "anc" ? std::vector<std::string>{"channels=2x3x4", "taps=30", "noise=white"}
                     : std::vector<std::string>{"taps=30", "rate=1000"};
    settings.insert(settings.begin(), shared.begin(), shared.end());
    settings.insert(settings.begin(), {"engine=autograd", "device=cpu", "step=1e-4", "seconds=0.1",
                                       "precision=float64"});
    runs.emplace_back(job, settings);
  };
  for (const auto& type : registry::models()) {
    if (type.in_subbands)
      add("cancel", {"model=" + type.info.name, "optimizer=sgd"});
    else
      add("anc", {"model=" + type.info.name, "optimizer=sgd", "block=32"});
  }
  for (const auto& type : registry::optimizers())
    add(type.in_subbands ? "cancel" : "anc",
        {"optimizer=" + type.info.name, type.in_subbands ? "block=1" : "block=2"});
  for (const auto& type : registry::losses()) add("anc", {"loss=" + type.info.name, "block=8"});
  for (const auto& type : registry::regularizers())
    add("anc", {"regularizer=" + type.info.name, "block=32"});
  for (const auto& type : registry::effects()) add("anc", {"effect=" + type.info.name, "block=32"});
  add("cancel", {"algorithm=anfis"});
  add("anc", {"loss=sum(sqrt(1 + e^2))/(1 + norm(y)) + 0.1*sum(w^2)", "block=32"});
  add("anc",
      {"optimizer=sgd:momentum=0.5", "weighting=A", "mic-weights=1/2/1/0", "clip=1", "block=32"});
  add("anc", {"schedule=cosine", "saturation=1", "estimate-saturation=1", "block=32"});
  add("anc", {"control=hybrid", "estimate-gain=0.9", "block=2"});
  return runs;
}

}  // namespace antiphase::test
