#include "io/timing.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <optional>
#include <regex>

#include "core/text.hpp"

namespace antiphase::io {
namespace {

enum class Quantity : std::uint8_t { kRate, kInterval, kStart };

// Labels in lower case, with only their letters and digits. Where a header has two for one
// quantity, the earlier in this list counts: beside "XOrg", "Start" is the number of a row.
const std::vector<std::pair<Quantity, std::vector<std::string>>> kLabels{
    {Quantity::kRate,
     {"samplerate", "samplingrate", "samplefrequency", "samplingfrequency", "fs", "rate"}},
    {Quantity::kInterval,
     {"sampleinterval", "samplinginterval", "sampleperiod", "samplingperiod", "timeinterval",
      "timeincrement", "timestep", "deltax", "deltat", "xincrement", "xinc", "tinc", "dt",
      "hresolution", "increment", "interval"}},
    {Quantity::kStart, {"starttime", "xorigin", "xorg", "xstart", "xzero", "x0", "t0", "start"}}};

struct Label {
  Quantity quantity;
  Index rank;
  std::string unit;
};

struct Statement {
  Label label;
  /// In hertz or seconds.
  double value;
  /// The digits that were written, from the first that is not zero.
  std::string digits;
};

// Such as "Delta_X", "Sample interval (seconds)" or "sample_rate_hz".
std::optional<Label> label_of(const std::string& field) {
  static const std::regex form(R"((.*?)(?: *[(\[] *(.*?) *[)\]]|[_ /]+(?:in )?([mun]?s|k?hz))?)");
  std::smatch parts;
  if (!std::regex_match(field, parts, form)) return std::nullopt;
  // "f_s" is a whole label, and not "f" in seconds.
  for (const bool with_unit : {true, false}) {
    std::string key = with_unit ? parts.str(1) : field;
    std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    for (const auto& [quantity, names] : kLabels) {
      if (const auto name = std::ranges::find(names, key); name != names.end())
        return Label{quantity, name - names.begin(), with_unit ? parts.str(2) + parts.str(3) : ""};
    }
  }
  return std::nullopt;
}

// The hertz in a unit such as "khz" or "msa/s"; 0 if it is no unit of rate. Samples are never
// counted in millihertz, so "m" is mega.
double hertz_in(const std::string& unit) {
  static const std::regex form(R"(([kmg]?)(hz|sps|(s|sa|samples)/(s|sec|second)))");
  static const std::map<std::string, double> prefixes{{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}};
  std::smatch parts;
  return std::regex_match(unit, parts, form) ? prefixes.at(parts.str(1)) : 0;
}

// Empty unless the field is one number, with at most a unit that suits the label. So a date or a
// time of day states nothing.
std::optional<Statement> statement_of(const std::optional<Label>& label, const std::string& field) {
  static const std::regex form(
      R"(([-+]?(\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?) *[(\[]?([^\d)\]]*)[)\]]?)");
  static const std::regex thousands(R"([1-9]\d{0,2},\d{3})");
  std::smatch parts;
  if (!label || !std::regex_match(field, parts, form)) return std::nullopt;
  const std::string unit = parts.length(3) > 0 ? parts.str(3) : label->unit;
  const bool is_rate = label->quantity == Quantity::kRate;
  const double scale = unit.empty() ? 1 : is_rate ? hertz_in(unit) : seconds_in(unit);
  std::string number = parts.str(1), digits = parts.str(2);
  // "48,000 Hz" has two readings.
  if (is_rate && scale == 1 && std::regex_match(number, thousands)) return std::nullopt;
  std::ranges::replace(number, ',', '.');
  const double value = parse_number(number).value_or(NAN) * scale;
  if (scale == 0 || !std::isfinite(value)) return std::nullopt;
  if (label->quantity != Quantity::kStart && (value <= 0 || !std::isfinite(1 / value)))
    return std::nullopt;
  std::erase_if(digits, [](char letter) { return letter == '.' || letter == ','; });
  return Statement{*label, value, digits.erase(0, digits.find_first_not_of('0'))};
}

// The unit may also have the next field to itself.
std::optional<Statement> statement_at(const std::optional<Label>& label,
                                      const std::vector<std::string>& fields, size_t at) {
  if (at >= fields.size()) return std::nullopt;
  const auto with_unit = at + 1 < fields.size()
                             ? statement_of(label, fields[at] + " " + fields[at + 1])
                             : std::nullopt;
  return with_unit ? with_unit : statement_of(label, fields[at]);
}

// The parts of a line, in lower case.
std::vector<std::string> fields_of(std::string_view line, char separator) {
  constexpr size_t kLongestLine = 512;  // which bounds the recursion of std::regex
  static const std::regex comment_marks(R"(^[ #%*]+|")");
  // The comma of "48,000" stays, so that this is never taken for 48.
  static const std::regex cell_commas(R"(,(?!\d{3}(?![\d.e])))");
  static const std::regex breaks(
      R"((\D):(?: *[,;\t|])?|:(?!\d)(?: *[,;\t|])?|)"  // a colon, except in a time of day
      R"((\D),|,(?!\d)|)"                              // a comma, except in a number
      R"(([a-z)\]]|\b[xt]0) +(?=[-+.]?\d)|)"           // a space between a label and a number
      R"(=|//|\t|\|)");
  std::string text = std::regex_replace(lower(line.substr(0, kLongestLine)), comment_marks, "");
  static const std::regex minus_signs("−");
  text = std::regex_replace(text, minus_signs, "-");
  if (separator == ',') text = std::regex_replace(text, cell_commas, ";");
  std::vector<std::string> fields = split(std::regex_replace(text, breaks, "$1$2$3;"), ';');
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::optional<Statement> opening_statement(const std::vector<std::string>& fields) {
  if (fields.size() < 2) return std::nullopt;
  const auto forwards = statement_at(label_of(fields[0]), fields, 1);
  return forwards || fields.size() > 2 ? forwards : statement_of(label_of(fields[1]), fields[0]);
}

// An interval is rounded when it is saved. If it has two digits or more and the interval of an
// audio rate rounds to them, that rate is meant.
double rate_of(const Statement& interval) {
  const double rate = 1 / interval.value;
  if (std::abs(rate - std::round(rate)) < 1e-9 * rate) return std::round(rate);
  // Half a unit of the last digit, and a little more for a tie.
  const double doubt = 0.51 * rate / parse_number(interval.digits).value_or(INFINITY);
  for (const double audio : kAudioRates) {
    if (interval.digits.size() >= 2 && std::abs(audio - rate) < doubt) return audio;
  }
  return interval.digits.size() >= 5 && std::abs(rate - std::round(rate)) < doubt ? std::round(rate)
                                                                                  : rate;
}

}  // namespace

StatedTiming stated_timing(std::span<const std::string_view> header, char separator) {
  std::map<Quantity, Statement> stated;
  const auto take = [&](const std::optional<Statement>& found) {
    if (!found) return false;
    Statement& kept = stated.try_emplace(found->label.quantity, *found).first->second;
    if (found->label.rank < kept.label.rank) kept = *found;
    return true;
  };
  std::vector<std::optional<Label>> above;
  for (const std::string_view line : header) {
    const std::vector<std::string> fields = fields_of(line, separator);
    // A line that opens with a statement is no row of labels, and no row of their values.
    const bool stands_alone = take(opening_statement(fields));
    std::vector<std::optional<Label>> waiting(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!stands_alone && i < above.size()) take(statement_of(above[i], fields[i]));
      const std::optional<Label> label = label_of(fields[i]);
      if (!take(statement_at(label, fields, i + 1)) && !stands_alone) waiting[i] = label;
    }
    above = std::move(waiting);
  }
  StatedTiming timing;
  // The interval is that of the saved rows, which an oscilloscope may have thinned out.
  if (stated.contains(Quantity::kRate)) timing.rate = stated.at(Quantity::kRate).value;
  if (stated.contains(Quantity::kInterval)) {
    const double rate = rate_of(stated.at(Quantity::kInterval));
    if (std::abs(rate - timing.rate) > 0.05 * rate) timing.rate = rate;
  }
  if (stated.contains(Quantity::kStart)) timing.start = stated.at(Quantity::kStart).value;
  return timing;
}

bool is_timing_line(std::string_view line, char separator) {
  return opening_statement(fields_of(line, separator)).has_value();
}

double seconds_in(std::string_view unit) {
  static const std::map<std::string_view, double> units{{"s", 1},
                                                        {"sec", 1},
                                                        {"second", 1},
                                                        {"seconds", 1},
                                                        {"ms", 1e-3},
                                                        {"msec", 1e-3},
                                                        {"millis", 1e-3},
                                                        {"milliseconds", 1e-3},
                                                        {"us", 1e-6},
                                                        {"µs", 1e-6},
                                                        {"μs", 1e-6},
                                                        {"micros", 1e-6},
                                                        {"microseconds", 1e-6},
                                                        {"ns", 1e-9},
                                                        {"nanoseconds", 1e-9},
                                                        {"min", 60},
                                                        {"minutes", 60}};
  return units.contains(unit) ? units.at(unit) : 0;
}

}  // namespace antiphase::io
