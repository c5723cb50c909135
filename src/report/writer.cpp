#include "antiphase/report/writer.hpp"

#include <fmt/ranges.h>

#include "antiphase/experiment/plan_file.hpp"
#include "antiphase/io/fis.hpp"
#include "antiphase/io/npy.hpp"
#include "antiphase/report/figures.hpp"
#include "antiphase/report/page.hpp"
#include "antiphase/report/summary.hpp"
#include "antiphase/report/tables.hpp"

namespace antiphase::report {

ResultWriter::ResultWriter(const ResultFolder& folder, const Case& first)
    : folder_(folder), inputs_(first.inputs) {}

void ResultWriter::begin_errors() {
  const Scene& scene = inputs_->scene;
  frames_ = 0;
  audio_.emplace(folder_.stage("error.wav"), scene.frames, scene.mics(), scene.rate);
  if (inputs_->columns.empty()) return;
  std::vector<std::string> header = inputs_->columns;
  header.insert(header.begin(), "seconds");
  table_.emplace(folder_.stage("error.csv")).write(csv_line(header));
}

void ResultWriter::errors(const Signal& chunk) {
  audio_->write(chunk);
  for (Index t = 0; table_ && t < chunk.frames; ++t) {
    table_->write(fmt::format("{},{}\n", static_cast<double>(frames_++) / inputs_->scene.rate,
                              fmt::join(chunk.row(t), chunk.row(t + 1), ",")));
  }
}

void ResultWriter::finish(const Result& result) {
  if (audio_) audio_->close();
  if (table_) table_->close();
  const auto write = [&](const std::string& name, const std::string& bytes) {
    io::write_file(folder_.stage(name), bytes);
  };
  const Case& first = result.cases[0];
  if (result.detail && has_weights(*result.detail)) {
    const FirMatrix& weights = result.detail->weights;
    write("weights.npy",
          io::format_npy({{weights.outputs, weights.inputs, weights.taps}, weights.values},
                         first.setup->backend.float64));
  }
  if (result.detail && !result.detail->fuzzy_systems.empty() &&
      result.detail->fuzzy_systems[0].stands_alone) {
    write("model.fis", io::format_fis(result.detail->fuzzy_systems[0]));
  }
  const std::string plan = format_plan({result.cases.begin(), result.cases.end()});
  const std::vector<Plot> plots = figures(result);
  for (const Plot& plot : plots) write(plot.name + ".svg", plot.svg());
  if (!result.detail || first.trials() > 1) write("results.csv", trials_table(result).csv());
  write("curve.csv", curve_table(result).csv());
  write("experiment.toml", plan);
  write("report.html", page_html(result, plots, plan));
  write("summary.json", summary_json(result));
  folder_.commit();
}

}  // namespace antiphase::report
