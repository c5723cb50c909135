#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "report/table.hpp"

namespace antiphase::report {
namespace {

constexpr double kWidth = 640, kLeft = 68, kRight = 620, kTop = 12, kBottom = 292;
constexpr double kLegendTop = 352, kLegendRow = 19, kLetterWidth = 7.2;

// Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
constexpr std::array kPalette{"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                              "#E69F00", "#56B4E9", "#000000", "#999999"};

class Axis {
 public:
  Axis(double from_pixel, double to_pixel, bool log)
      : from_(from_pixel), to_(to_pixel), log_(log) {}

  void include(const std::vector<double>& values) {
    for (const double value : values) {
      if (std::isnan(value)) continue;
      low_ = std::min(low_, scaled(value));
      high_ = std::max(high_, scaled(value));
    }
  }

  // Gives an empty range some width, and adds a margin as a share of the range.
  void settle(double margin) {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double extra = high_ - low_ > 1e-6 * size ? margin * (high_ - low_)
                                                    : std::max(0.1 * size, size > 0 ? 0.0 : 1.0);
    low_ -= extra;
    high_ += extra;
  }

  double pixel(double value) const {
    return from_ + (to_ - from_) * (scaled(value) - low_) / (high_ - low_);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    const auto keep = [&](double value) {
      const double slack = 1e-9 * (high_ - low_);
      if (scaled(value) >= low_ - slack && scaled(value) <= high_ + slack) values.push_back(value);
    };
    if (log_) {
      for (auto decade = std::lround(std::floor(low_)); decade <= std::lround(high_); ++decade) {
        for (const double digit : {1, 2, 5}) keep(digit * std::pow(10, decade));
      }
      return values;
    }
    const double rough = (high_ - low_) / 8;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * *std::ranges::lower_bound(kNiceSteps, std::min(rough / unit, 10.0));
    for (auto i = std::llround(low_ / step); i <= std::llround(high_ / step); ++i)
      keep(static_cast<double>(i) * step);
    return values;
  }

 private:
  static constexpr std::array<double, 4> kNiceSteps{1, 2, 5, 10};
  double scaled(double value) const { return log_ ? std::log10(value) : value; }

  double from_, to_;
  bool log_;
  double low_ = std::numeric_limits<double>::max();
  double high_ = std::numeric_limits<double>::lowest();
};

std::string label_at(double x, double y, const char* anchor, const std::string& text,
                     const char* extra = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y,
                     anchor, extra, escape_markup(text));
}

std::string tick_text(double value) {
  return fmt::format("{}{:.6g}", value < 0 ? "−" : "", std::abs(value));
}

std::string frame(const Plot& plot, const Axis& x, const Axis& y) {
  std::string grid, labels;
  for (const double tick : x.ticks()) {
    grid += fmt::format("M{:.1f} {}V{}", x.pixel(tick), kTop, kBottom);
    labels += label_at(x.pixel(tick), kBottom + 17, "middle", tick_text(tick));
  }
  for (const double tick : y.ticks()) {
    grid += fmt::format("M{} {:.1f}H{}", kLeft, y.pixel(tick), kRight);
    labels += label_at(kLeft - 6, y.pixel(tick) + 4, "end", tick_text(tick));
  }
  return fmt::format(
             "<path d=\"{}\" stroke=\"#e4e4e4\" fill=\"none\"/>\n"
             "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" stroke=\"#444\" fill=\"none\"/>\n",
             grid, kLeft, kTop, kRight - kLeft, kBottom - kTop) +
         labels + label_at((kLeft + kRight) / 2, kBottom + 37, "middle", plot.x_label) +
         label_at(-(kTop + kBottom) / 2, 14, "middle", plot.y_label, " transform=\"rotate(-90)\"");
}

// Past the end of the palette, the colours come again with dashes.
std::string stroke_of(const Series& series, size_t colour) {
  return fmt::format(
      R"(fill="none" stroke="{}" stroke-width="1.4" stroke-linejoin="round"{})",
      kPalette[colour % kPalette.size()],
      series.dashed || colour / kPalette.size() % 2 == 1 ? " stroke-dasharray=\"5 3\"" : "");
}

// Bands and lines are kept apart, so that no band veils a line.
struct Layers {
  std::string bands, lines;
};

void draw(const Series& series, size_t colour, const Axis& x, const Axis& y, Layers& layers) {
  const auto point = [&](size_t i, const std::vector<double>& values) {
    return fmt::format("{:.1f},{:.1f} ", x.pixel(series.x[i]), y.pixel(values[i]));
  };
  const char* fill = kPalette[colour % kPalette.size()];
  std::string band;
  for (size_t i = 0; i < series.high.size(); ++i) band += point(i, series.high);
  for (size_t i = series.low.size(); i-- > 0;) band += point(i, series.low);
  if (!band.empty()) {
    layers.bands +=
        fmt::format("<polygon points=\"{}\" fill=\"{}\" {}/>\n", band, fill,
                    series.y.empty() ? fmt::format(R"(stroke="{}" stroke-width="0.7")", fill)
                                     : "opacity=\"0.18\"");
  }
  const auto drawn = [&](size_t i) { return i < series.y.size() && !std::isnan(series.y[i]); };
  std::string line;
  for (size_t i = 0; i < series.y.size(); ++i) {
    if (!drawn(i)) continue;
    const bool alone = line.empty() && !drawn(i + 1);
    line += point(i, series.y);
    if (!drawn(i + 1))
      layers.lines += fmt::format("<polyline points=\"{}\" {}/>\n", std::exchange(line, ""),
                                  stroke_of(series, colour));
    if (!series.markers && !alone) continue;
    layers.lines += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"{}\"/>\n",
                                x.pixel(series.x[i]), y.pixel(series.y[i]), fill);
  }
}

// In units of its cells. Each grey is one path, of the runs in each row that are at least that
// dark.
std::string picture_svg(const Signal& shades) {
  constexpr int kGreys = 10;
  std::string svg = fmt::format(
      "<g transform=\"translate({} {}) scale({:.5g} {:.5g})\" shape-rendering=\"crispEdges\">\n",
      kLeft, kBottom, (kRight - kLeft) / static_cast<double>(shades.frames),
      (kTop - kBottom) / static_cast<double>(shades.channels));
  for (int grey = 1; grey <= kGreys; ++grey) {
    std::string runs;
    for (Index row = 0; row < shades.channels; ++row) {
      for (Index start = 0, end = 0; start < shades.frames; start = ++end) {
        while (end < shades.frames && shades(end, row) * kGreys >= grey - 0.5) ++end;
        if (end > start) runs += fmt::format("M{} {}.5h{}", start, row, end - start);
      }
    }
    svg += fmt::format("<path d=\"{0}\" stroke=\"#{1:02x}{1:02x}{1:02x}\"/>\n", runs,
                       255 * (kGreys - grey) / kGreys);
  }
  return svg + "</g>\n";
}

}  // namespace

std::string Plot::svg() const {
  Axis x(kLeft, kRight, log_x), y(kBottom, kTop, false);
  for (const Series& one : series) {
    x.include(one.x);
    for (const auto* values : {&one.y, &one.low, &one.high}) y.include(*values);
  }
  const bool has_picture = picture.shades.frames > 0;
  if (has_picture) {
    x.include({0, picture.x_end});
    y.include({0, picture.y_end});
  }
  x.settle(std::ranges::any_of(series, &Series::markers) ? 0.03 : 0);
  y.settle(has_picture ? 0 : 0.05);

  Layers layers;
  if (has_picture) layers.bands = picture_svg(picture.shades);
  std::string legend;
  double left = kLeft, row = kLegendTop, height = kLegendTop - 12;
  for (size_t i = 0; i < series.size(); ++i) {
    const size_t colour = series[i].colour < 0 ? i : series[i].colour;
    draw(series[i], colour, x, y, layers);
    if (series[i].label.empty()) continue;
    const double width = 44 + kLetterWidth * static_cast<double>(series[i].label.size());
    if (left > kLeft && left + width > kWidth) {
      left = kLeft;
      row += kLegendRow;
    }
    legend += fmt::format("<path d=\"M{:.1f} {}h22\" {}/>\n", left, row - 4,
                          stroke_of(series[i], colour));
    legend += label_at(left + 27, row, "start", series[i].label);
    left += width;
    height = row + 10;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" role=\"img\" "
      "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\">\n<title>{2}</title>\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{3}</svg>\n",
      kWidth, height, escape_markup(title),
      frame(*this, x, y) + layers.bands + layers.lines + legend);
}

}  // namespace antiphase::report
