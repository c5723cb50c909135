#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

/// What the header of a table says about time.
namespace antiphase::io {

inline constexpr std::array<double, 10> kAudioRates{8000,  11025, 16000, 22050, 32000,
                                                    44100, 48000, 88200, 96000, 192000};

struct StatedTiming {
  /// Hertz, or 0 if the header states neither a rate nor an interval.
  double rate = 0;
  /// The time of the first row, in seconds.
  double start = 0;
};

/// One rule serves every instrument: a label such as "Sample interval" or "X0" names the number
/// that follows it, that opens its line, or that stands in the cell below it. A unit may follow the
/// label in brackets, or the number. `separator` is the one between the table's cells.
StatedTiming stated_timing(std::span<const std::string_view> header, char separator);

/// Whether the line is such a label and its number, and so neither data nor the columns' names.
bool is_timing_line(std::string_view line, char separator);

/// The seconds in a unit such as "ms", given in lower case; 0 if the word is no unit of time.
double seconds_in(std::string_view unit);

}  // namespace antiphase::io
