#pragma once

#include <memory>
#include <optional>
#include <span>

#include "io/file.hpp"

struct sf_private_tag;

namespace antiphase::io {

/// The layout of samples that come with no header. They are little-endian and interleaved.
struct RawFormat {
  /// One of `raw_encodings`.
  std::string encoding;
  Index channels = 1;
  double rate = 0;
};

/// The names that sox and ffmpeg give them, such as s16 and f32.
std::vector<std::string> raw_encodings();

/// Whether a name is "-", for the standard input or output, or that of a pipe.
bool is_pipe(const std::string& name);

/// Reads audio once, as it comes, from a file or a pipe. Integer samples are scaled to ±1.
class AudioReader {
 public:
  AudioReader(const std::string& name, const std::optional<RawFormat>& raw);

  Index channels() const { return channels_; }
  double rate() const { return rate_; }
  /// Waits for `count` frames, and gives fewer only at the end.
  Signal read(Index count);

 private:
  std::string name_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
  Index channels_;
  double rate_;
};

/// Writes audio as it comes, to a file or a pipe. A file has the format of its extension: .wav
/// (32-bit float), .flac (24-bit), .ogg, .raw or .pcm. A pipe gets WAV of unstated length, or raw
/// samples if `raw_encoding` names their kind.
class AudioWriter {
 public:
  /// Refuses a name that it would not know how to write.
  static void require_format(const std::string& name, const std::string& raw_encoding);

  AudioWriter(const std::string& name, Index channels, double rate,
              const std::string& raw_encoding);

  void write(const Signal& signal);
  void close();

 private:
  std::string name_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
};

}  // namespace antiphase::io
