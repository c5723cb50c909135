#include "setup/job.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/audio.hpp"
#include "jobs/identify/identification_report.hpp"
#include "report/tables.hpp"
#include "setup/settings.hpp"
#include "signals/excitation.hpp"

namespace antiphase {
namespace {

using E = Experiment;
using Print = StandaloneJob::Print;
using report::shell_word;

constexpr const char* kResultFiles =
    R"(summary\.json|report\.html|paths\.mat|(impulse|frequency)-responses\.svg)";

std::vector<Setting> identify_settings() {
  std::vector<Setting> all;
  add_settings(
      all, "Inputs", Affects::kInputs,
      {file_setting("input", &E::input, "What the loudspeakers played, as [time, source]"),
       file_setting("output", &E::output, "What the microphones heard meanwhile, as [time, mic]"),
       setting("taps", &E::taps,
               "The length of the paths (default: what stands out from the noise, up to 0.5 s)",
               {.low = 1, .high = limits::kTaps}),
       setting("rate", &E::rate, "Hertz (default: the recording's, or 16000 for an excitation)",
               {.low = 1e-6, .high = limits::kRate})});
  add_settings(
      all, "Excitation", Affects::kInputs,
      {file_setting("write-excitation", &E::write_excitation,
                    "Write an input to play, as WAV, and stop"),
       setting("excitation", &E::excitation,
               "Noise on all sources at once (the default), or a sweep on each in turn",
               {.choices = {"noise", "sweep"}}),
       setting("sources", &E::sources, "How many loudspeakers (default: 1)",
               {.low = 1, .high = limits::kChannels}),
       setting("seconds", &E::seconds, "Its length (default: 10)", {.low = 1e-9, .high = 1e9}),
       setting("seed", &E::seed, "Of the noise (default: 1)", {.high = 4294967295})});
  return all;
}

void write_excitation(const Experiment& request, bool overwrite, const Print& print) {
  constexpr Index kChunk = 16384;
  const std::string& name = request.write_excitation;
  if (!request.input.empty() || !request.output.empty())
    refuse(
        "Write the excitation first. Then play it, record it, and give --input and --output "
        "alone.");
  if (!lower(name).ends_with(".wav"))
    refuse("The excitation is a WAV file, so end {} in .wav.", name);
  if (std::filesystem::exists(name) && !overwrite)
    refuse("{} exists. Choose another name, or add --overwrite.", name);
  const double rate = request.rate.value_or(16000), seconds = request.seconds.value_or(10);
  const Source source = excitation(request.excitation == "sweep", request.sources.value_or(1), rate,
                                   frames_in(seconds, rate), request.seed.value_or(1));
  const Stream read = source.open(0);
  const std::string partial = name + ".part";
  try {
    io::WavWriter file(partial, source.frames, source.channels, rate);
    for (Index start = 0; start < source.frames; start += kChunk)
      file.write(read(std::min(kChunk, source.frames - start)));
    file.close();
  } catch (const InputError&) {
    std::filesystem::remove(partial);
    throw;
  }
  std::filesystem::rename(partial, name);
  print(fmt::format(
      "{}: {:g} s of {} for {} at {:g} Hz.\nPlay it while you record the microphones, then run: "
      "antiphase identify --input {} --output RECORDING",
      name, seconds, source.name, counted(source.channels, "source"), rate, shell_word(name)));
}

Inputs load_recordings(const Experiment& request) {
  if (!request.excitation.empty() || request.sources || request.seconds || request.seed)
    refuse(
        "--excitation, --sources, --seconds and --seed need --write-excitation. Leave them out.");
  return load_identification(request);
}

void measure_paths(const Experiment& request, const RunOptions& options, const Print& print) {
  const report::ResultFolder folder(options.folder, request.job, false, kResultFiles);
  folder.refuse_earlier_result(options.overwrite);
  folder.refuse_replacing({request.input, request.output});
  if (folder.checkpoint().exists())
    refuse("{} holds an unfinished run. Choose another --out.", folder.path().string());
  const Inputs inputs = load_recordings(request);
  print(std::string(trim(report::inputs_table(inputs.lines).text())));
  for (const std::string& note : inputs.notes) print("  " + note);

  const Identification found = identify(inputs.scene, request.taps);
  report::write_identification(inputs, found, folder);
  print("\n" + report::identification_table(found).text());
  std::ranges::for_each(report::identification_findings(found), print);
  print(fmt::format("Results: {}\nTo use them: antiphase anc --secondary {} ...",
                    (folder.path() / "report.html").string(),
                    shell_word(folder.path() / "paths.mat")));
}

struct Identify final : StandaloneJob {
  Identify() {
    name = "identify";
    help = "Measure paths from a recording of noise or a sweep";
    settings = identify_settings();
  }

  void run(const Experiment& request, const RunOptions& options,
           const Print& print) const override {
    if (request.write_excitation.empty()) {
      measure_paths(request, options, print);
    } else {
      write_excitation(request, options.overwrite, print);
    }
  }
};

}  // namespace

const Job& identify_job() {
  static const Identify job;
  return job;
}

Identification identify(const Experiment& experiment) {
  const Experiment request = validate(experiment, identify_job());
  if (!request.write_excitation.empty())
    refuse("Only the program writes an excitation. Leave --write-excitation out.");
  return identify(load_recordings(request).scene, request.taps);
}

}  // namespace antiphase
