#include "io/paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/audio.hpp"
#include "io/columns.hpp"
#include "io/input.hpp"
#include "io/mat.hpp"
#include "io/npy.hpp"
#include "io/pattern.hpp"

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

// The responses from time zero on. Measuring programs save up to a second of noise before that.
Signal from_time_zero(const SignalFile& file, std::vector<std::string>& notes) {
  const Source& source = file.source;
  if (file.start < 0 && source.rate == 0) {
    refuse(
        "{} starts at {:g} s, but states no sample interval. Add a line such as 'Sample rate: "
        "48000' above the numbers.",
        source.name, file.start);
  }
  constexpr double kFarthest = 1e15;  // samples, so that any start fits an Index
  const Index lead = std::llround(std::clamp(-file.start * source.rate, -kFarthest, kFarthest));
  require_within_limits(source.name, source.channels, 1, std::max<Index>(source.frames - lead, 1));
  Signal stored = source.open(0)(source.frames);
  if (lead == 0) return stored;
  const Index early = std::clamp<Index>(lead, 0, stored.frames);
  const double share = energy(stored.slice(0, early).values) / energy(stored.values);
  if (share > 0.5 || early == stored.frames) {
    refuse(
        "{} starts at {:g} s, which puts most of the response before the sound was played. "
        "Measure it with a timing reference, or correct its start time.",
        source.name, file.start);
  }
  if (share > 0.01) {
    notes.push_back(
        fmt::format("{:.0f}% of the energy in {} lies before its time zero, and is left "
                    "out. Check that it was measured with a timing reference.",
                    100 * share, source.name));
  }
  return stored.slice(lead, stored.frames - lead);
}

MatVariable read_array(const std::string& name, PathFile& set) {
  const InputName input = InputName::parse(name);
  const Format format = format_of(input.file);
  if (format == Format::kMat && input.variable_and_columns().second.empty())
    return read_mat(input.file, input.selector);
  if (format == Format::kNpy && input.selector.empty())
    return {parse_npy(name, read_file(input.file))};
  const SignalFile file = open_signal(name);
  set.rate_is_in_header = file.rate_is_in_header;
  return {from_time_zero(file, set.notes).array(), file.source.rate};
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

PathFile audible(PathFile file) {
  if (std::ranges::count(file.paths.values, 0.0) == std::ssize(file.paths.values)) {
    refuse("{} is all zeros, so no sound passes through it. Check the file and the variable.",
           file.name);
  }
  return file;
}

// libsoxr's filter has died away after this many samples at the lower of the two rates.
constexpr double kRingingSamples = 128;

// The zeros to put before a path so that its ringing is seen. They must last a whole number of
// samples at the new rate too, or as nearly as the ratio allows.
Index leading_zeros(double ratio) {
  const auto least = static_cast<Index>(std::ceil(kRingingSamples / std::min(ratio, 1.0)));
  return *std::ranges::min_element(std::views::iota(least, least + 4096), {}, [&](Index zeros) {
    return std::max(std::abs(std::remainder(static_cast<double>(zeros) * ratio, 1)), 1e-9);
  });
}

// A causal path has no taps before tap 0, so the ringing there is folded forwards. The input that
// tap −k would need is extrapolated as x[n + k] ≈ 2·x[n] − x[n − k]. That keeps the gain and the
// delay at low frequencies, and a lone tap at 0 stays exactly that.
void fold_leading_ringing(std::span<double> response, Index first_tap) {
  for (Index k = 1; k <= first_tap && first_tap + k < std::ssize(response); ++k) {
    response[first_tap] += 2 * response[first_tap - k];
    response[first_tap + k] -= response[first_tap - k];
  }
}

// The length past which the ringing, and its sum, are 60 dB below the path.
Index audible_taps(std::span<const double> response, Index least) {
  const double floor = 1e-6 * energy(response);
  double tail = 0, sum = 0;
  Index taps = std::ssize(response);
  for (; taps > least; --taps) {
    tail += response[taps - 1] * response[taps - 1];
    sum += response[taps - 1];
    if (std::max(tail, sum * sum) > floor) break;
  }
  return taps;
}

}  // namespace

PathFile read_paths(const std::string& pattern, const std::string& axes) {
  const InputGrid grid = expand_pattern(pattern);
  std::vector<FirMatrix> parts;
  PathFile file{pattern, {}};
  Index taps = 0;
  for (const std::string& name : grid.names) {
    MatVariable read = read_array(name, file);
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
  return audible(std::move(file));
}

PathFile paths_of(const std::string& name, const MatVariable& read, const std::string& axes) {
  return audible(
      {name, arrange(name, read.array, parse_axes(axes), {}), read.rate, read.uncertainty});
}

FirMatrix resample_paths(const PathFile& file, double rate, Ringing ringing) {
  const FirMatrix& paths = file.paths;
  const double ratio = rate / file.rate;
  const auto least = static_cast<Index>(std::ceil(static_cast<double>(paths.taps) * ratio));
  require_within_limits(file.name, paths.outputs, paths.inputs, least);
  const Index zeros = ringing == Ringing::kKeep ? leading_zeros(ratio) : 0;
  const Index margin = std::llround(static_cast<double>(zeros) * ratio);
  FirMatrix result(paths.outputs, paths.inputs, least + margin);
  Index taps = least;
  for (Index filter = 0; filter < paths.outputs * paths.inputs; ++filter) {
    Signal response(zeros + paths.taps, 1);
    std::copy_n(&paths.values[filter * paths.taps], paths.taps, response.row(zeros));
    response =
        resample(source_of(file.name, response, file.rate), rate).open(0)(margin + result.taps);
    fold_leading_ringing(response.values, margin);
    const std::span<const double> causal = std::span(response.values).subspan(margin);
    taps = std::max(taps, audible_taps(causal, least));
    // Fewer taps add up to less, so each must be larger to keep the gain.
    for (Index l = 0; l < result.taps; ++l)
      result.values[filter * result.taps + l] = causal[l] / ratio;
  }
  return result.tap_range(0, std::min(taps, limits::kTaps));
}

}  // namespace antiphase::io
