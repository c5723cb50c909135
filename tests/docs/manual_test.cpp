#include <fmt/ranges.h>
#include <cstring>
#include <regex>
#include "core/text.hpp"
#include "io/mat.hpp"
#include "signals/synthetic_paths.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

const io::Path kRoot = ANTIPHASE_SOURCE_DIR;

std::vector<std::string> pages() {
  std::vector<std::string> names{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(kRoot / "docs")) {
    if (entry.path().extension() == ".md")
      names.push_back("docs/" + entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

// The lines of each fenced block of this language, with continued lines joined.
std::vector<std::string> fenced_lines(const std::string& page, const std::string& language) {
  std::vector<std::string> lines;
  bool inside = false;
  for (const std::string& line : split(io::read_file(kRoot / page), '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside && !lines.empty() && lines.back().ends_with('\\')) {
      lines.back() += "\n" + line;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

class Manual : public CommandTest, public testing::WithParamInterface<std::string> {
 protected:
  // Short stand-ins for the files that the pages name.
  Manual() {
    Random random(241);
    const Signal noise = babble(random, 16000);
    for (const char* name : {"noise.wav", "far.wav", "references.wav"})
      save_wav(name, noise, 16000);
    save_wav("near.wav", babble(random, 16000), 16000);
    save_wav("mic.wav", through_room(random, noise, 40), 16000);
    save_wav("mics.wav", textbook_convolve(synthetic_primary_paths(2, 1), noise), 16000);
    for (const char* name : {"P1.mat", "P2.mat"})
      io::write_mat(name, "p", {{{256, 1}, synthetic_primary_paths(1, 1).values}, 16000});
    for (const char* name : {"S11.mat", "S12.mat"})
      io::write_mat(name, "s", {{{64, 1}, synthetic_secondary_paths(1, 1).values}, 16000});
    const Signal cells = random_signal(random, 400, 8);
    std::string rows, leads, breathing = "Time [s],RESP\n";
    for (Index t = 0; t < cells.frames; ++t) {
      rows += fmt::format("{}\n", fmt::join(cells.row(t), cells.row(t + 1), ","));
      leads += fmt::format("{} {}\n", static_cast<double>(t) / 250,
                           fmt::join(cells.row(t), cells.row(t + 1), " "));
      breathing += fmt::format("{},{}\n", static_cast<double>(t) / 125, cells(t, 0));
    }
    save("rows.csv", rows);
    save("foetal_ecg.dat", leads);
    save("bidmc_01_first120s.csv", breathing);
  }

  // What the user does between two commands of the page on real rigs.
  static void record_the_excitation() {
    const Signal played = read_all(io::open_signal("excitation.wav").source).slice(0, 16000);
    save_wav("recording.wav",
             textbook_convolve(synthetic_secondary_paths(2, played.channels), played), 16000);
  }
};

TEST_P(Manual, ItsCommandsRunAndItsLinksLead) {
  if (const auto toml = fenced_lines(GetParam(), "toml"); !toml.empty()) {
    save("sweep.toml", fmt::format("{}", fmt::join(toml, "\n")));
    EXPECT_EQ(antiphase("run sweep.toml --seconds 0.2"), 0) << printed;
  }
  for (std::string line : fenced_lines(GetParam(), "sh")) {
    // Autograd's ten seconds would take minutes on a slow machine.
    if (line.starts_with("scripts/run anc"))
      line.replace(0, std::strlen("scripts/run anc"), "antiphase anc --seconds 0.5");
    if (!line.starts_with("antiphase ")) continue;
    EXPECT_EQ(shell(line), 0) << line << printed;
    if (line.find("--write-excitation") != std::string::npos) record_the_excitation();
  }
  const std::string text = io::read_file(kRoot / GetParam());
  const std::regex link(R"(\]\(([^)#]+))");
  for (auto found = std::sregex_iterator(text.begin(), text.end(), link);
       found != std::sregex_iterator(); ++found)
    EXPECT_TRUE(exists((kRoot / GetParam()).parent_path() / (*found)[1].str())) << (*found)[1];
}

INSTANTIATE_TEST_SUITE_P(, Manual, testing::ValuesIn(pages()), [](const auto& info) {
  return std::regex_replace(io::Path(info.param).stem().string(), std::regex("-"), "_");
});

TEST(Layers, EachFolderIncludesOnlyThoseBeforeIt) {
  const std::vector<std::string> order{
      "core",       "simd",  "dsp",   "kernel", "echo",    "io",   "compile",    "models",
      "losses",     "optim", "adapt", "plant",  "signals", "loop", "processors", "simulation",
      "experiment", "setup", "study", "report", "session", "jobs"};
  const std::regex include(R"re(#include "(?:antiphase/)?(\w+)/)re");
  for (const char* tree : {"src", "include/antiphase"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(kRoot / tree)) {
      const io::Path path = relative(entry.path(), kRoot / tree);
      if (!entry.is_regular_file() || !path.has_parent_path()) continue;
      const auto layer = std::ranges::find(order, path.begin()->string());
      ASSERT_NE(layer, order.end()) << entry << " is in no known layer";
      const std::string text = io::read_file(entry);
      for (auto found = std::sregex_iterator(text.begin(), text.end(), include);
           found != std::sregex_iterator(); ++found)
        EXPECT_EQ(std::find(layer + 1, order.end(), (*found)[1].str()), order.end())
            << entry << " includes " << (*found)[1];
    }
  }
}

TEST(Layers, InstalledHeadersIncludeNothingFromTheSources) {
  const std::regex include(R"re(#include ["<]([^">]+))re");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kRoot / "include")) {
    if (!entry.is_regular_file()) continue;
    const std::string text = io::read_file(entry);
    for (auto found = std::sregex_iterator(text.begin(), text.end(), include);
         found != std::sregex_iterator(); ++found) {
      const std::string name = (*found)[1];
      const bool is_ours =
          found->str().find('"') != std::string::npos || is_regular_file(kRoot / "src" / name);
      EXPECT_TRUE(!is_ours || exists(kRoot / "include" / name)) << entry << " includes " << name;
    }
  }
}

}  // namespace

}  // namespace antiphase::test
