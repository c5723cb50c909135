// `cancel` on every pair of recordings in a folder.
#include <map>
#include <regex>

#include "antiphase/core/error.hpp"
#include "audio_tool.hpp"
#include "core/text.hpp"
#include "report/folder.hpp"
#include "report/table.hpp"
#include "terminal.hpp"

namespace antiphase::cli {
namespace {

namespace fs = std::filesystem;

struct Pair {
  std::string reference, mixture, clean;
};

// The AEC Challenge calls the far end lpb, for loopback.
std::map<std::string, Pair> find_pairs(const io::Path& folder) {
  const std::map<std::string, std::string Pair::*> roles{{"far", &Pair::reference},
                                                         {"lpb", &Pair::reference},
                                                         {"ref", &Pair::reference},
                                                         {"mic", &Pair::mixture},
                                                         {"near", &Pair::clean}};
  // A name that starts with a dot is hidden, or is what macOS leaves beside each file.
  const std::regex pattern(R"(([^.].*)[-_](far|lpb|ref|mic|near)\.(wav|flac|ogg|mp3|aiff?))",
                           std::regex::icase);
  if (!is_directory(folder)) refuse("--pairs takes a folder, and {} is none.", folder.string());
  std::map<std::string, Pair> pairs;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    std::smatch parts;
    if (!std::regex_match(name, parts, pattern)) continue;
    std::string& file = pairs[parts[1]].*roles.at(lower(parts[2].str()));
    if (!file.empty())
      refuse("{} and {} stand for the same signal. Move one away.", file, entry.path().string());
    file = entry.path();
  }
  if (pairs.empty()) {
    refuse("{} holds no recordings with names like NAME_far.wav and NAME_mic.wav.",
           folder.string());
  }
  return pairs;
}

class Mean {
 public:
  /// Returns the value as a cell.
  std::string add(double value) {
    sum_ += value;
    ++count_;
    return fmt::format("{:.2f}", value);
  }
  std::string cell() const { return count_ > 0 ? fmt::format("{:.2f}", sum_ / count_) : ""; }

 private:
  double sum_ = 0, count_ = 0;
};

}  // namespace

int cancel_pairs(const Plan& plan, const Session& session, const io::Path& folder) {
  Experiment request = only_experiment(plan, "--pairs");
  if (!(request.reference + request.mixture + request.clean + request.echo).empty())
    refuse(
        "--pairs finds the inputs itself. Leave out --reference, --mixture, --clean and --echo.");
  if (session.resume || !session.shard.empty())
    refuse("--pairs takes neither --resume nor --shard. Resume a stopped pair in its own folder.");
  const std::map<std::string, Pair> pairs = find_pairs(folder);
  const report::ResultFolder results(session.folder, plan.job, false);
  const io::Path means = results.path() / "pairs.csv";
  if (exists(means) && !session.overwrite)
    refuse("{} already holds a result. Choose another --out, or add --overwrite.",
           results.path().string());

  report::Table table{"Pairs", {"pair", "ERLE dB", "reduction dB"}};
  Mean erle, reduction;
  int status = kDone;
  for (const auto& [name, pair] : pairs) {
    show_progress(fmt::format("Pair {} of {}", table.rows.size() + 1, pairs.size()));
    request.reference = pair.reference;
    request.mixture = pair.mixture;
    request.clean = pair.clean;
    RunOptions options = session;
    options.folder = results.path() / name;
    std::vector<std::string>& row = table.rows.emplace_back(std::vector<std::string>{name, "", ""});
    // One bad recording does not stop the others.
    try {
      if (pair.reference.empty() || pair.mixture.empty())
        refuse("It has no file that ends in {}.", pair.mixture.empty() ? "_mic" : "_far");
      const Result result = run(request, options);
      if (result.diverged()) {
        fmt::println(stderr, "antiphase: {}: The run diverged.", name);
        status = status == kDone ? kDiverged : status;
        continue;
      }
      const Score score = result.outcomes[0].pooled();
      if (!pair.clean.empty()) row[1] = erle.add(score.scored.erle_db());
      row[2] = reduction.add(score.whole.reduction_db());
    } catch (const InputError& error) {
      show_progress("");
      fmt::println(stderr, "antiphase: {}: {}", name, error.what());
      status = kBadInput;
    }
  }
  show_progress("");
  if (!reduction.cell().empty()) io::write_atomically(means, table.csv(), true);
  table.rows.push_back({"mean", erle.cell(), reduction.cell()});
  fmt::println("{}\nEach pair's audio and report: {}", table.text(),
               (results.path() / "NAME").string());
  return status;
}

}  // namespace antiphase::cli
