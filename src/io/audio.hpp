#pragma once

#include <memory>

#include "core/source.hpp"
#include "io/file.hpp"

struct sf_private_tag;

namespace antiphase::io {

/// Streams any file that libsndfile reads. Integer samples are scaled to ±1.
Source open_audio(const Path& path);

/// `source` at another rate, through libsoxr, with no delay.
Source resample(const Source& source, double rate);

/// Streams unscaled float32 samples into a WAV file.
class WavWriter {
 public:
  /// A file of `frames` frames that would pass WAV's limit of 4 GB is written as RF64.
  WavWriter(const Path& path, Index frames, Index channels, double rate);
  void write(const Signal& signal);
  void close();

 private:
  [[noreturn]] void refuse_failed(const char* cause) const;

  std::string name_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
};

}  // namespace antiphase::io
