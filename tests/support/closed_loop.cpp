#include "support/closed_loop.hpp"

#include "antiphase/experiment/registry.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"
#include "report/summary.hpp"
#include "setup/filter_choice.hpp"
#include "signals/survey.hpp"
#include "simulation/operation_threads.hpp"
#include "study/plan.hpp"

namespace antiphase::test {

Setup setup_of(const Problem& problem, const std::string& optimizer, const std::string& loss,
               const std::string& model) {
  Setup setup;
  Scene& scene = setup.scene;
  scene.rate = 1000;
  scene.frames = problem.reference.frames;
  scene.references = problem.reference.channels;
  scene.secondary = problem.secondary;
  scene.open =
      side_by_side(source_of("x", problem.reference, 0), source_of("d", problem.disturbance, 0));
  FilterSpec& filter = setup.filter;
  filter.references = scene.references;
  filter.taps = problem.taps;
  filter.rate = scene.rate;
  filter.block = problem.block;
  filter.estimate = problem.estimate;
  filter.eps = problem.eps;
  filter.levels = survey(scene, filter.estimate, filter.taps).levels;
  filter.model = registry::find(registry::models(), "model", model);
  filter.loss = registry::find(registry::losses(), "loss", loss_spec(loss));
  filter.optimizer = registry::find(registry::optimizers(), "optimizer", optimizer);
  for (const auto& [name, weight] : {std::pair{"l1", problem.l1}, {"l2", problem.l2}}) {
    if (weight == 0) continue;
    filter.regularizers.push_back(registry::find(registry::regularizers(), "regularizer",
                                                 fmt::format("{}:weight={}", name, weight)));
  }
  return setup;
}

Solution solve(Setup setup, double step, const Backend& backend) {
  setup.backend = backend;
  const OperationThreads threads(1);
  Simulation simulation(setup, {{0, step}});
  Signal error;
  while (!simulation.done()) {
    simulation.advance();
    error.append(simulation.response(0).error);
  }
  return {error, simulation.loop().model(0).weights};
}

std::vector<Case> cases_of(const std::string& job, const std::vector<std::string>& settings) {
  Plan plan{job, {}, {}};
  for (const std::string& pair : settings) {
    const size_t equals = pair.find('=');
    plan.override_with(
        {{&find_setting(pair.substr(0, equals)), split(pair.substr(equals + 1), '|')}});
  }
  filter_job(job).complete(plan);
  return prepare(plan.expand());
}

std::vector<std::string> settings_of(const Problem& problem, const std::vector<std::string>& more) {
  const auto save = [](const std::string& name, const Array& array) {
    io::write_file(name + ".npy", io::format_npy(array, true));
    return name + "=" + name + ".npy";
  };
  const auto signal = [](const Signal& from) {
    return Array{{from.frames, from.channels}, from.values};
  };
  const auto paths = [](const FirMatrix& from) {
    return Array{{from.outputs, from.inputs, from.taps}, from.values};
  };
  std::vector<std::string> settings{save("reference", signal(problem.reference)),
                                    save("disturbance", signal(problem.disturbance)),
                                    save("secondary", paths(problem.secondary)),
                                    save("secondary-estimate", paths(problem.estimate)),
                                    "secondary-axes=mic,source,tap",
                                    "rate=1000",
                                    "precision=float64",
                                    "algorithm=lms",
                                    fmt::format("taps={}", problem.taps),
                                    fmt::format("step={}", problem.step),
                                    fmt::format("block={}", problem.block)};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

StudyResult run_settings(const std::string& job, const std::vector<std::string>& settings,
                         Signal* errors) {
  Recorder recorder;
  StudyResult result = Study(Study::plan(cases_of(job, settings)), recorder).run();
  if (errors != nullptr) *errors = recorder.signal;
  return result;
}

double second_second_db(const StudyResult& result) {
  return report::segment_total(result.outcomes[0], 1).reduction_db();
}

double final_db(const StudyResult& result) {
  return result.outcomes[0].scores[0].last.reduction_db();
}

}  // namespace antiphase::test
