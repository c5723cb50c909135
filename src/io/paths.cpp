#include "antiphase/io/paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "antiphase/core/error.hpp"
#include "antiphase/core/limits.hpp"
#include "antiphase/core/text.hpp"
#include "antiphase/io/audio.hpp"
#include "antiphase/io/columns.hpp"
#include "antiphase/io/input.hpp"
#include "antiphase/io/mat.hpp"
#include "antiphase/io/npy.hpp"
#include "antiphase/io/pattern.hpp"

namespace antiphase::io {
namespace {

using Axes = std::vector<std::string>;

void require_within_limits(const std::string& name, Index mics, Index sources, Index taps) {
  if (std::max(mics, sources) > limits::kChannels || taps > limits::kTaps) {
    refuse(
        "{} has {} mics, {} sources and {} taps; the limits are {} channels and {} taps. "
        "Check that it holds impulse responses, or shorten them.",
        name, mics, sources, taps, limits::kChannels, limits::kTaps);
  }
  checked_size(name, {mics, sources, taps});
}

MatVariable read_array(const std::string& name) {
  const InputName input = InputName::parse(name);
  const Format format = format_of(input.file);
  if (format == Format::kMat) return read_mat(input.file, input.selector);
  if (format == Format::kNpy && input.selector.empty())
    return {parse_npy(name, read_file(input.file))};
  const Source source = open_signal(name).source;
  require_within_limits(name, source.channels, 1, source.frames);
  return {{{source.frames, source.channels}, source.open(0)(source.frames).values}, source.rate};
}

Axes parse_axes(const std::string& text) {
  Axes axes;
  for (std::string axis : split(lower(text), ',')) {
    if (axis.ends_with('s')) axis.pop_back();
    axis = one_of("An axis", axis, {"mic", "source", "reference", "tap"});
    if (axis == "reference") axis = "source";
    if (std::ranges::count(axes, axis) > 0) refuse("The axes '{}' name {} twice.", text, axis);
    axes.push_back(axis);
  }
  if (!axes.empty() && std::ranges::count(axes, "tap") == 0) {
    refuse("The axes '{}' lack the taps. Give them as in mic,source,tap.", text);
  }
  return axes;
}

// Axes that are neither taps, mic nor source get no name, and must have length 1.
Axes default_axes(const std::string& name, const std::vector<Index>& shape, const InputGrid& grid) {
  const auto longest = std::ranges::max_element(shape);
  if (*longest > 1 && std::ranges::count(shape, *longest) > 1) {
    refuse(
        "{} has the shape {}, so the taps could be on more than one axis. Name the axes with "
        "--primary-axes or --secondary-axes, as in mic,source,tap.",
        name, fmt::join(shape, "x"));
  }
  Axes unused;
  if (!grid.by_source) unused.emplace_back("source");
  if (!grid.by_mic) unused.emplace_back("mic");
  Axes axes(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    const bool spare =
        shape[i] == 1 && shape.size() > unused.size() + 1 && (grid.by_mic || grid.by_source);
    if (&shape[i] == &*longest) {
      axes[i] = "tap";
    } else if (!unused.empty() && !spare) {
      axes[i] = unused.back();
      unused.pop_back();
    }
  }
  return axes;
}

FirMatrix arrange(const std::string& name, Array array, Axes axes, const InputGrid& grid) {
  const std::string shape_text = fmt::format("{}", fmt::join(array.shape, "x"));
  if (array.shape.empty()) array.shape = {1};
  if (axes.empty()) axes = default_axes(name, array.shape, grid);
  if (array.shape.size() > axes.size()) std::erase(array.shape, 1);
  // MATLAB drops trailing axes of length 1.
  array.shape.resize(std::max(array.shape.size(), axes.size()), 1);
  axes.resize(array.shape.size());

  std::map<std::string, Index> length{{"mic", 1}, {"source", 1}, {"tap", 1}}, stride;
  Index step = 1;
  for (size_t i = axes.size(); i-- > 0; step *= array.shape[i]) {
    const bool numbered =
        (axes[i] == "mic" && grid.by_mic) || (axes[i] == "source" && grid.by_source);
    if (array.shape[i] > 1 && (axes[i].empty() || numbered)) {
      refuse(
          "{} has the shape {}: more axes than mic, source and tap, counting those that the "
          "pattern numbers. Check the pattern and the axes.",
          name, shape_text);
    }
    length[axes[i]] = array.shape[i];
    stride[axes[i]] = step;
  }
  require_within_limits(name, length["mic"], length["source"], length["tap"]);
  FirMatrix paths(length["mic"], length["source"], length["tap"]);
  Index ramps = 0;
  for (Index m = 0; m < paths.outputs; ++m) {
    for (Index k = 0; k < paths.inputs; ++k) {
      const double* first = &array.values[m * stride["mic"] + k * stride["source"]];
      const Index tap_stride = stride["tap"];
      Signal response(paths.taps, 1);
      for (Index l = 0; l < paths.taps; ++l)
        paths(m, k, l) = response(l, 0) = first[l * tap_stride];
      require_finite(fmt::format("{} (mic {}, source {})", name, m + 1, k + 1), response);
      ramps += is_time_axis(response) ? 1 : 0;
    }
  }
  if (ramps == 1 && paths.outputs * paths.inputs > 1)
    refuse(
        "One response in {} rises steadily, so it is a time axis and no path. Save the responses "
        "without it.",
        name);
  return paths;
}

}  // namespace

PathFile read_paths(const std::string& pattern, const std::string& axes) {
  const InputGrid grid = expand_pattern(pattern);
  std::vector<FirMatrix> parts;
  PathFile file{pattern, {}};
  Index taps = 0;
  for (const std::string& name : grid.names) {
    MatVariable read = read_array(name);
    const FirMatrix& part =
        parts.emplace_back(arrange(name, std::move(read.array), parse_axes(axes), grid));
    if (parts.size() == 1) file.rate = read.rate;
    file.uncertainty = std::max(file.uncertainty, read.uncertainty);
    if (part.outputs != parts[0].outputs || part.inputs != parts[0].inputs ||
        read.rate != file.rate) {
      refuse("{} differs from {} in its channels or its rate. Save the set alike.", name,
             grid.names[0]);
    }
    taps = std::max(taps, part.taps);
    require_within_limits(pattern, grid.mics * part.outputs, grid.sources * part.inputs, taps);
  }
  file.paths = FirMatrix(grid.mics * parts[0].outputs, grid.sources * parts[0].inputs, taps);
  for (Index m = 0; m < file.paths.outputs; ++m) {
    for (Index k = 0; k < file.paths.inputs; ++k) {
      const FirMatrix& part = parts[(m % grid.mics) * grid.sources + k % grid.sources];
      for (Index l = 0; l < part.taps; ++l)
        file.paths(m, k, l) = part(m / grid.mics, k / grid.sources, l);
    }
  }
  if (std::ranges::count(file.paths.values, 0.0) == std::ssize(file.paths.values)) {
    refuse("{} is all zeros, so no sound passes through it. Check the file and the variable.",
           pattern);
  }
  return file;
}

FirMatrix resample_paths(const PathFile& file, double rate) {
  const FirMatrix& paths = file.paths;
  const double ratio = rate / file.rate;
  const auto taps = static_cast<Index>(std::ceil(static_cast<double>(paths.taps) * ratio));
  require_within_limits(file.name, paths.outputs, paths.inputs, taps);
  FirMatrix result(paths.outputs, paths.inputs, taps);
  for (Index filter = 0; filter < paths.outputs * paths.inputs; ++filter) {
    Signal response(paths.taps, 1);
    std::copy_n(&paths.values[filter * paths.taps], paths.taps, response.row(0));
    response = resample(source_of(file.name, response, file.rate), rate).open(0)(taps);
    // Fewer taps add up to less, so each must be larger to keep the gain.
    for (Index l = 0; l < taps; ++l) result.values[filter * taps + l] = response(l, 0) / ratio;
  }
  return result;
}

}  // namespace antiphase::io
