#include <cmath>
#include <cstdio>

#include "antiphase/core/error.hpp"
#include "commands.hpp"
#include "core/text.hpp"
#include "io/audio.hpp"
#include "jobs/identify/identification_report.hpp"
#include "report/tables.hpp"
#include "signals/excitation.hpp"
#include "terminal.hpp"

namespace antiphase::cli {

int write_excitation(const ExcitationRequest& request, const IdentifyRequest& recording,
                     const Session& session) {
  constexpr Index kChunk = 16384;
  if (!recording.input.empty() || !recording.output.empty())
    refuse(
        "Write the excitation first. Then play it, record it, and give --input and --output "
        "alone.");
  if (!lower(request.file).ends_with(".wav"))
    refuse("The excitation is a WAV file, so end {} in .wav.", request.file);
  if (std::filesystem::exists(request.file) && !session.overwrite)
    refuse("{} exists. Choose another name, or add --overwrite.", request.file);
  const double rate = recording.rate.value_or(16000);
  const Source source = excitation(request.kind == "sweep", request.sources, rate,
                                   frames_in(request.seconds, rate), request.seed);
  const Stream read = source.open(0);
  const std::string partial = request.file + ".part";
  try {
    io::WavWriter file(partial, source.frames, source.channels, rate);
    for (Index start = 0; start < source.frames; start += kChunk)
      file.write(read(std::min(kChunk, source.frames - start)));
    file.close();
  } catch (const InputError&) {
    std::filesystem::remove(partial);
    throw;
  }
  std::filesystem::rename(partial, request.file);
  fmt::println(
      "{}: {:g} s of {} for {} at {:g} Hz.\nPlay it while you record the microphones, then run: "
      "antiphase identify --input {} --output RECORDING",
      request.file, request.seconds, source.name, counted(source.channels, "source"), rate,
      shell_word(request.file));
  return kDone;
}

int identify_paths(const IdentifyRequest& request, const Session& session) {
  if (request.input.empty() || request.output.empty()) {
    refuse(
        "Give --input, which the loudspeakers played, and --output, which the microphones heard. "
        "--write-excitation makes an input.");
  }
  const report::ResultFolder folder(session.folder, "identify", false);
  folder.refuse_earlier_result(session.overwrite);
  folder.refuse_replacing({request.input, request.output});
  if (folder.checkpoint().exists())
    refuse("{} holds an unfinished run. Choose another --out.", folder.path().string());
  const Inputs inputs = load_identification(request);
  fmt::print("{}", report::inputs_table(inputs.lines).text());
  for (const std::string& note : inputs.notes) fmt::println("  {}", note);
  std::fflush(stdout);

  set_operation_threads(1);
  const Identification found = identify(inputs.scene, request.taps);
  report::write_identification(inputs, found, folder);
  fmt::println("\n{}", report::identification_table(found, inputs.scene.rate).text());
  for (const std::string& line : report::identification_findings(found, inputs.scene.rate))
    fmt::println("{}", line);
  fmt::println("Results: {}\nTo use them: antiphase anc --secondary {} ...",
               (folder.path() / "report.html").string(), shell_word(folder.path() / "paths.mat"));
  return kDone;
}

}  // namespace antiphase::cli
