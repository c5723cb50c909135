#include "study/checkpoint.hpp"

#include <cmath>
#include <regex>

#include "antiphase/core/error.hpp"
#include "io/spool.hpp"
#include "study/checkpoint_format.hpp"
#include "study/plan_file.hpp"

namespace antiphase {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "manifest.cbor";

// A state is in float64 and may hold two engines, so it can be four times the memory of a run.
std::string read_stored(const io::Path& file) {
  return io::read_file(file, static_cast<Index>(4 * limits::kRunBytes));
}

void copy_to_disk(const io::Path& from, const io::Path& to) {
  fs::remove(to);
  if (!fs::exists(from)) return;
  fs::copy_file(from, to);
  io::sync_to_disk(to);
}

template <class Contents = Document>
Contents unsealed(const io::Path& file) {
  const char* remedy = file.filename() == kManifest ? "Start again with --overwrite"
                                                    : "Delete it, and that part is run again";
  Contents contents;
  read_sealed(file.string(), read_stored(file), remedy,
              [&](const Document& body) { contents = body.get<Contents>(); });
  return contents;
}

// Sums round differently on another CPU.
bool same_inputs(const Document& facts, const std::vector<double>& fingerprint) {
  return std::ranges::equal(
      facts.at("fingerprint").get<std::vector<double>>(), fingerprint,
      [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); });
}

// Format 1 knew only the kernel and autograd.
Engine stored_engine(const Document& facts) {
  if (facts.contains("engine")) return facts.at("engine");
  return facts.at("kernel").get<bool>() ? Engine::kKernel : Engine::kAutograd;
}

// A state belongs to the engine that saved it, whatever this version or this machine would choose.
// What only an earlier version had a kernel for is compiled.
void keep_engine(Engine engine, Case& one) {
  Setup setup = *one.setup;
  setup.backend.engine = engine;
  setup.backend.engine = implementation_for(setup.task()).engine;
  if (setup.backend.engine != one.setup->backend.engine)
    one.setup = std::make_shared<const Setup>(std::move(setup));
}

Document manifest_document(const Checkpoint::Manifest& manifest) {
  Document cases = Document::array();
  for (const Case& one : manifest.cases) {
    cases.push_back({{"name", one.name},
                     {"notes", one.notes},
                     {"step_was_searched", one.step_was_searched},
                     {"search_seconds", one.search_seconds},
                     {"engine", one.setup->backend.engine},
                     {"fingerprint", one.fingerprint}});
  }
  return {{"request", manifest.request},
          {"plan", format_plan(settled(manifest.cases))},
          {"cases", cases},
          {"jobs", manifest.batches},
          {"shards", manifest.shards}};
}

}  // namespace

bool Checkpoint::exists() const { return fs::exists(folder_ / kManifest); }

bool Checkpoint::has_progress() const {
  return std::any_of(fs::directory_iterator(folder_), {}, [](const fs::directory_entry& entry) {
    return entry.path().extension() == ".cbor" && entry.path().filename() != kManifest;
  });
}

bool Checkpoint::create(const Manifest& manifest) const {
  return create_from(sealed(manifest_document(manifest)));
}

bool Checkpoint::create_from(const std::string& manifest) const {
  fs::create_directories(folder_);
  // In this order, since another shard writes its manifest before any batch.
  if (has_progress() && !exists())
    refuse("{} holds jobs of an earlier run, but not its manifest. Delete that folder.",
           folder_.string());
  return io::write_atomically(folder_ / kManifest, manifest, false);
}

Checkpoint::Manifest Checkpoint::load(std::optional<Index> threads) const {
  const Document stored = unsealed(folder_ / kManifest);
  std::vector<NamedExperiment> as_stored =
      parse_plan(folder_ / kManifest, stored.at("plan")).expand();
  std::vector<NamedExperiment> experiments = as_stored;
  for (size_t i = 0; i < experiments.size(); ++i) {
    Experiment& experiment = experiments[i].experiment;
    if (threads) experiment.threads = as_stored[i].experiment.threads = threads;
    if (stored_engine(stored.at("cases").at(i)) == Engine::kAutograd)
      experiment.engine = "autograd";
    else if (experiment.engine == "auto" &&
             stored_engine(stored.at("cases").at(i)) == Engine::kCompiled)
      experiment.engine = "compiled";
  }
  Manifest manifest{stored.at("request"), prepare(experiments), stored.at("jobs"),
                    stored.at("shards")};
  for (size_t i = 0; i < manifest.cases.size(); ++i) {
    Case& one = manifest.cases[i];
    const Document& facts = stored.at("cases").at(i);
    one.experiment = validate(as_stored[i].experiment, *one.job);
    keep_engine(stored_engine(facts), one);
    facts.at("name").get_to(one.name);
    facts.at("notes").get_to(one.notes);
    facts.at("step_was_searched").get_to(one.step_was_searched);
    // Format 1 ran identical trials too, and lowered a default step only for a single case.
    one.trial_count = one.experiment.trials.value();
    if (as_stored.size() > 1 && is_format_1(stored.at("plan"))) one.step_was_searched = false;
    facts.at("search_seconds").get_to(one.search_seconds);
    if (!same_inputs(facts, one.fingerprint)) {
      refuse(
          "The input files have changed since {} was saved. Restore them, or start again with "
          "--overwrite.",
          folder_.string());
    }
  }
  return manifest;
}

void Checkpoint::absorb(const Checkpoint& other) const {
  const Document theirs = unsealed(other.folder_ / kManifest);
  create_from(sealed(theirs));
  const Document ours = unsealed(folder_ / kManifest);
  if (ours.at("request") != theirs.at("request") || ours.at("jobs") != theirs.at("jobs")) {
    refuse("{} is of another sweep than {}. Merge only the shards of one.", other.folder_.string(),
           folder_.string());
  }
  for (size_t i = 0; i < ours.at("cases").size(); ++i) {
    if (same_inputs(ours.at("cases").at(i), theirs.at("cases").at(i).at("fingerprint"))) continue;
    refuse("{} ran on other input files than {}. Run its shards again.", other.folder_.string(),
           folder_.string());
  }
  for (Index batch = 0; batch < std::ssize(ours.at("jobs")); ++batch) {
    if (has_result(batch) || !other.has_result(batch)) continue;
    if (batch == 0) {
      copy_to_disk(other.errors_file(), errors_file());
      copy_to_disk(io::Spool::checksums_of(other.errors_file()),
                   io::Spool::checksums_of(errors_file()));
    }
    io::write_atomically(batch_file(batch, "result"),
                         read_stored(other.batch_file(batch, "result")), true);
  }
}

// The manifest goes first: without it, what is left is no checkpoint. A user's own files stay.
void Checkpoint::remove() const {
  if (!fs::is_directory(folder_)) return;
  fs::remove(folder_ / kManifest);
  static const std::regex ours(
      R"((((manifest|(state|result)-\d+)\.cbor|errors\.(raw|sums))(\.\w+\.part)?|staged))");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (std::regex_match(entry.path().filename().string(), ours)) fs::remove_all(entry);
  }
  if (fs::is_empty(folder_)) fs::remove(folder_);
}

io::Path Checkpoint::batch_file(Index batch, const char* kind) const {
  return folder_ / fmt::format("{}-{}.cbor", kind, batch);
}

void Checkpoint::save(Index batch, const BatchState& state) const {
  io::write_atomically(batch_file(batch, "state"), sealed(state), true);
}

void Checkpoint::save(Index batch, const BatchResult& result) const {
  io::write_atomically(batch_file(batch, "result"), sealed(result), true);
  fs::remove(batch_file(batch, "state"));
}

std::optional<BatchState> Checkpoint::state(Index batch) const {
  if (!fs::exists(batch_file(batch, "state"))) return std::nullopt;
  return unsealed<BatchState>(batch_file(batch, "state"));
}

bool Checkpoint::has_result(Index batch) const { return fs::exists(batch_file(batch, "result")); }

std::optional<BatchResult> Checkpoint::result(Index batch) const {
  if (!has_result(batch)) return std::nullopt;
  return unsealed<BatchResult>(batch_file(batch, "result"));
}

}  // namespace antiphase
