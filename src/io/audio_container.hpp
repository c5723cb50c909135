#pragma once

#include <istream>
#include <optional>
#include <string>

#include "antiphase/core/types.hpp"

namespace antiphase::io {

/// Where the samples of an audio file lie, in bytes.
struct SampleBytes {
  Index offset, size;
  bool big_endian;
};

/// Compares the length that a WAV, RF64, Wave64, AIFF, CAF, AU or Ogg file states with what it
/// holds, which libsndfile does not report. Refuses a file that is cut off. If the header states
/// too little, as when a recorder stopped before it could finish the file, returns the true extent.
std::optional<SampleBytes> check_audio_length(const std::string& name, std::istream& file);

}  // namespace antiphase::io
