#include "io/pattern.hpp"

#include <glob.h>

#include <algorithm>
#include <optional>
#include <regex>
#include <set>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "io/input.hpp"
#include "io/mat.hpp"

namespace antiphase::io {
namespace {

std::string replace_all(std::string text, const std::string& old, const std::string& with) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

std::string fill(const std::string& pattern, const std::string& mic, const std::string& source) {
  return replace_all(replace_all(pattern, "{mic}", mic), "{source}", source);
}

// The pattern with its own text escaped, as both glob and regex want it, and `digits` for numbers.
std::string wildcard(const std::string& pattern, const std::string& digits) {
  std::string escaped;
  for (const char letter : fill(pattern, "\n", "\n")) {
    if (std::string_view("\\^$.|?*+()[]{}").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return replace_all(escaped, "\n", digits);
}

std::set<std::string> matching(const std::string& pattern, const std::vector<std::string>& names) {
  const std::regex form(wildcard(pattern, "[0-9]{1,3}"));
  std::set<std::string> found;
  for (const std::string& name : names) {
    if (std::regex_match(name, form)) found.insert(name);
  }
  return found;
}

std::vector<std::string> files_like(const std::string& pattern) {
  glob_t found{};
  glob(wildcard(pattern, "[0-9]*").c_str(), 0, nullptr, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

struct Numbering {
  Index first;
  Index width;

  std::string name(const std::string& pattern, Index mic, Index source) const {
    return fill(pattern, fmt::format("{:0{}}", first + mic, width),
                fmt::format("{:0{}}", first + source, width));
  }
};

// Names are generated and looked up, never parsed: "S110" alone could be 1 and 10, or 11 and 0.
// Of the grids that could make all the names, this is the one with the fewest gaps.
std::optional<Numbering> fit_grid(const std::string& pattern, const std::set<std::string>& present,
                                  InputGrid& grid) {
  std::optional<Numbering> best;
  const Index largest = std::min(limits::kChannels, std::ssize(present) + 8);
  for (const Numbering numbering : {Numbering{1, 1}, {0, 1}, {1, 2}, {0, 2}, {1, 3}, {0, 3}}) {
    std::set<std::string> missing = present;
    Index mics = 0, sources = 0;
    // Growing squares take the smallest numbers that explain each name.
    for (Index side = 0; side < largest && !missing.empty(); ++side) {
      for (Index other = 0; other <= side; ++other) {
        for (const auto& [mic, source] : {std::pair{side, other}, {other, side}}) {
          if ((mic > 0 && !grid.by_mic) || (source > 0 && !grid.by_source)) continue;
          if (missing.erase(numbering.name(pattern, mic, source)) == 0) continue;
          mics = std::max(mics, mic + 1);
          sources = std::max(sources, source + 1);
        }
      }
    }
    if (missing.empty() && (!best || mics * sources < grid.mics * grid.sources)) {
      best = numbering;
      grid.mics = mics;
      grid.sources = sources;
    }
  }
  return best;
}

}  // namespace

InputGrid expand_pattern(const std::string& pattern) {
  const std::string whole = replace_all(pattern, "{reference}", "{source}");
  InputGrid grid;
  grid.by_mic = whole.find("{mic}") != std::string::npos;
  grid.by_source = whole.find("{source}") != std::string::npos;
  if (!grid.by_mic && !grid.by_source) return {.names = {pattern}};

  const InputName input = InputName::parse(whole);
  const bool of_files = fill(input.file, "", "") != input.file.string();
  const std::string varying = of_files ? input.file.string() : input.selector;
  const std::set<std::string> present =
      matching(varying, of_files ? files_like(varying) : mat_variable_names(input.file));
  if (present.empty()) refuse("Nothing matches {}. Check the folder and the letter case.", pattern);
  const auto numbering = fit_grid(varying, present, grid);
  if (!numbering)
    refuse("The numbers in {} must run from 0 or 1 without gaps. Rename the files.", pattern);

  std::set<std::string> used;
  for (Index mic = 0; mic < grid.mics; ++mic) {
    for (Index source = 0; source < grid.sources; ++source) {
      const std::string name = numbering->name(varying, mic, source);
      if (!present.contains(name)) refuse("{} is missing from the set {}. Add it.", name, pattern);
      grid.names.push_back(numbering->name(whole, mic, source));
      if (!used.insert(grid.names.back()).second) {
        refuse("{} could stand for two paths of {}. Put a separator between the numbers.", name,
               pattern);
      }
    }
  }
  return grid;
}

}  // namespace antiphase::io
