#include "audio_tool.hpp"

#include <cstdlib>

#include "antiphase/core/error.hpp"
#include "io/audio_stream.hpp"
#include "io/input.hpp"

namespace antiphase::cli {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() : name_(fs::temp_directory_path() / "antiphase-XXXXXX") {
    if (mkdtemp(name_.data()) == nullptr)
      refuse("Cannot make a folder like {}. Give one with --out.", name_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(name_, ignored);
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

void check_output(const Experiment& request, const Session& session, const AudioFlags& audio) {
  io::AudioWriter::require_format(audio.output, audio.raw);
  if (io::is_pipe(audio.output) || !fs::exists(audio.output)) return;
  for (const std::string& input : {request.reference, request.mixture, request.clean}) {
    if (std::error_code missing;
        equivalent(io::InputName::parse(input).file, audio.output, missing))
      refuse("The output would replace its own input {}. Choose another --output.", input);
  }
  if (!session.overwrite)
    refuse("{} already exists. Choose another --output, or add --overwrite.", audio.output);
}

// A filter with no suppressor has only its error.
void copy_cleaned(const io::Path& folder, const AudioFlags& audio) {
  constexpr Index kChunk = 16384;
  io::AudioReader reader(folder / (exists(folder / "cleaned.wav") ? "cleaned.wav" : "error.wav"),
                         {});
  io::AudioWriter writer(audio.output, reader.channels(), reader.rate(), audio.raw);
  for (Signal chunk; (chunk = reader.read(kChunk)).frames > 0;) writer.write(chunk);
  writer.close();
}

// The standard output may carry the audio, so the few lines of text go to the standard error.
int cancel_quietly(const Experiment& request, RunOptions options, const AudioFlags& audio) {
  std::optional<TemporaryFolder> temporary;
  if (options.folder.empty()) options.folder = temporary.emplace().name();
  const Result result = run(request, options);
  for (const std::string& note : result.cases[0].notes) fmt::println(stderr, "{}", note);
  if (result.diverged()) {
    fmt::println(stderr, "antiphase: The run diverged. Run it without --output to see why.");
    return kDiverged;
  }
  copy_cleaned(options.folder, audio);
  const Score score = result.outcomes[0].pooled();
  if (!request.clean.empty()) fmt::println(stderr, "ERLE: {:.2f} dB.", score.scored.erle_db());
  fmt::println(stderr, "Reduction: {:.2f} dB over the whole run.", score.whole.reduction_db());
  return kDone;
}

}  // namespace

Experiment only_experiment(const Plan& plan, const char* flag) {
  const std::vector<NamedExperiment> experiments = plan.expand();
  if (experiments.size() != 1)
    refuse("{} takes one case, not a sweep. Give each setting one value.", flag);
  return experiments[0].experiment;
}

int run_cancel(const Plan& plan, const Session& session, const AudioFlags& audio) {
  if (!audio.pairs.empty()) return cancel_pairs(plan, session, audio.pairs);
  if (audio.output.empty()) {
    if (is_stream(plan.expand().at(0).experiment, audio))
      refuse("A pipe or raw samples need --output: an audio file, or - for the standard output.");
    return run_plan(plan, session);
  }
  const Experiment request = only_experiment(plan, "--output");
  if (!session.shard.empty()) refuse("--output takes one case, so leave out --shard.");
  check_output(request, session, audio);
  if (is_stream(request, audio)) {
    if (!session.folder.empty() || session.resume)
      refuse(
          "A pipe or raw samples give only the audio of --output. Leave out --out and --resume.");
    return cancel_stream(plan, audio);
  }
  if (!session.resume && request.mixture.empty())
    refuse("--output needs a recording. Give --reference and --mixture.");
  const bool quiet = !session.resume && (session.folder.empty() || audio.output == "-");
  if (quiet) return cancel_quietly(request, session, audio);
  if (audio.output == "-")
    refuse("--resume prints to the standard output. Name a file as --output.");
  const int status = run_plan(plan, session);
  if (status == kDone) copy_cleaned(session.folder, audio);
  return status;
}

}  // namespace antiphase::cli
