// What `antiphase anc --noise traffic --seconds 3` does, as a call.
#include <antiphase/experiment/study.hpp>
#include <cstdio>

int main() try {
  antiphase::Experiment experiment;
  experiment.noise = "traffic";
  experiment.seconds = 3;
  const antiphase::Result result = antiphase::run(experiment);
  const double reduction = result.outcomes[0].pooled().whole.reduction_db();
  std::printf("The noise is %.1f dB down.\n", reduction);
  return reduction > 6 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
