#include "report/writer.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "io/audio.hpp"
#include "report/exports.hpp"
#include "report/figures.hpp"
#include "report/listening.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"
#include "report/tables.hpp"
#include "study/plan_file.hpp"

namespace antiphase::report {

ResultWriter::ResultWriter(const ResultFolder& folder, const Case& first)
    : folder_(folder),
      mics_(first.setup->scene.mics()),
      spool_{folder.checkpoint().errors_file(), (first.setup->filter.tracking ? 2 : 1) * mics_,
             first.setup->backend.float64} {}

void ResultWriter::errors(const Signal& chunk) {
  if (spool_.channels == mics_) return spool_writer_->write(chunk);
  spool_writer_->write(chunk.beside(cleaned_));
}

Stream ResultWriter::read_part(Index part) const {
  if (spool_.channels == mics_) return spool_.read();
  std::vector<Index> channels(mics_);
  std::iota(channels.begin(), channels.end(), part * mics_);
  return [read = spool_.read(), channels](Index count) { return read(count).select(channels); };
}

Stream ResultWriter::read_errors(Index frames) const {
  // Errors that this process has just written need no second look.
  if (!spool_writer_) spool_.require(frames);
  return read_part(0);
}

void ResultWriter::write_errors(const Case& one, Index frames) const {
  constexpr Index kChunk = 16384;
  const double rate = one.setup->scene.rate;
  const Stream read = read_errors(frames);
  io::WavWriter audio(folder_.stage("error.wav"), frames, mics_, rate);
  std::optional<io::FileWriter> table;
  if (std::vector<std::string> header = one.inputs->columns; !header.empty()) {
    header.insert(header.begin(), "seconds");
    table.emplace(folder_.stage("error.csv")).write(csv_line(header));
  }
  for (Index start = 0; start < frames; start += kChunk) {
    const Signal chunk = read(std::min(kChunk, frames - start));
    audio.write(chunk);
    for (Index t = 0; table && t < chunk.frames; ++t) {
      table->write(fmt::format("{},{}\n", static_cast<double>(start + t) / rate,
                               fmt::join(chunk.row(t), chunk.row(t + 1), ",")));
    }
  }
  audio.close();
  if (table) table->close();
  if (!one.setup->filter.tracking) return;
  const Stream read_cleaned = read_part(1);
  io::WavWriter cleaned(folder_.stage("cleaned.wav"), frames, mics_, rate);
  for (Index start = 0; start < frames; start += kChunk)
    cleaned.write(read_cleaned(std::min(kChunk, frames - start)));
  cleaned.close();
}

std::vector<Plot> ResultWriter::listening_figures(const StudyResult& result) const {
  const Case& one = result.cases[0];
  std::vector<Plot> plots =
      spectrograms({{"the mixture", one.inputs->recordings[1].open(0)},
                    {"error.wav", read_part(0)},
                    {"cleaned.wav", read_part(1)}},
                   result.outcomes[0].scores[0].frames, one.setup->scene.rate);
  if (result.detail->echo_timing.frames > 0)
    plots.push_back(delay_plot(result.detail->echo_timing));
  return plots;
}

void ResultWriter::finish(const StudyResult& result) {
  const auto write = [&](const std::string& name, const std::string& bytes) {
    io::write_file(folder_.stage(name), bytes);
  };
  const Case& first = result.cases[0];
  if (result.detail) {
    write_errors(first, result.outcomes[0].scores[0].frames);
    export_model(first, *result.detail, folder_);
  }
  if (result.exported_c) {
    write("filter.h", result.exported_c->header);
    write("filter.c", result.exported_c->source);
  }
  const std::string plan = format_plan(settled(result.cases));
  std::vector<Plot> plots = figures(result);
  std::string players;
  if (result.detail && first.setup->filter.tracking) {
    const std::vector<Plot> heard = listening_figures(result);
    plots.insert(plots.begin(), heard.begin(), heard.end());
    players = players_html(first, folder_.path());
  }
  for (const Plot& plot : plots) write(plot.name + ".svg", plot.svg());
  if (!result.detail || first.trials() > 1) write("results.csv", trials_table(result).csv());
  write("curve.csv", curve_table(result).csv());
  write("experiment.toml", plan);
  write("report.html", page_html(result, plots, players, plan));
  write("summary.json", summary_json(result));
  spool_writer_.reset();
  folder_.commit();
}

}  // namespace antiphase::report
