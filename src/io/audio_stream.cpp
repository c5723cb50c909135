#include "io/audio_stream.hpp"

#include <fcntl.h>
#include <sndfile.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <map>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase::io {
namespace {

const std::map<std::string, int> kRawEncodings{{"s16", SF_FORMAT_PCM_16},
                                               {"s24", SF_FORMAT_PCM_24},
                                               {"s32", SF_FORMAT_PCM_32},
                                               {"f32", SF_FORMAT_FLOAT}};

int raw_format(const std::string& encoding) {
  return SF_FORMAT_RAW | SF_ENDIAN_LITTLE | kRawEncodings.at(encoding);
}

int format_to_write(const std::string& name, const std::string& raw_encoding) {
  const std::string extension = lower(Path(name).extension().string());
  if (is_pipe(name) || extension == ".raw" || extension == ".pcm")
    return raw_format(raw_encoding.empty() ? "f32" : raw_encoding);
  // RF64 is written as plain WAV unless it passes 4 GB.
  if (extension == ".wav") return SF_FORMAT_RF64 | SF_FORMAT_FLOAT;
  if (extension == ".flac") return SF_FORMAT_FLAC | SF_FORMAT_PCM_24;
  if (extension == ".ogg") return SF_FORMAT_OGG | SF_FORMAT_VORBIS;
  refuse("Cannot tell what format to give {}. End its name with .wav, .flac, .ogg or .raw.", name);
}

// libsndfile writes no WAV to a pipe, because it cannot go back to fill in the lengths. Audio tools
// take the largest length to mean "until the end".
std::string endless_wav_header(std::uint32_t channels, std::uint32_t rate) {
  constexpr std::uint32_t kEndless = 0xFFFFFFFF, kFloat = 3, kBits = 32;
  std::string header;
  const auto add = [&](const char* tag, std::initializer_list<std::uint32_t> words) {
    header += tag;
    for (const std::uint32_t word : words) {
      for (int shift = 0; shift < 32; shift += 8) header += static_cast<char>(word >> shift);
    }
  };
  add("RIFF", {kEndless});
  add("WAVEfmt ",
      {16, kFloat | channels << 16, rate, 4 * channels * rate, 4 * channels | kBits << 16});
  add("data", {kEndless});
  return header;
}

}  // namespace

std::vector<std::string> raw_encodings() {
  std::vector<std::string> names;
  names.reserve(kRawEncodings.size());
  for (const auto& [name, format] : kRawEncodings) names.push_back(name);
  return names;
}

bool is_pipe(const std::string& name) {
  std::error_code missing;
  return name == "-" || std::filesystem::is_fifo(name, missing);
}

AudioReader::AudioReader(const std::string& name, const std::optional<RawFormat>& raw)
    : name_(name == "-" ? "the standard input" : name), file_(nullptr, sf_close) {
  SF_INFO info{};
  if (raw) {
    info.format = raw_format(raw->encoding);
    info.channels = static_cast<int>(raw->channels);
    info.samplerate = static_cast<int>(std::lround(raw->rate));
  }
  file_.reset(sf_open(name.c_str(), SFM_READ, &info));
  if (!file_) {
    refuse("Cannot read {} as audio: {} Send WAV, or describe raw samples with --raw and --rate.",
           name_, sf_strerror(nullptr));
  }
  channels_ = info.channels;
  rate_ = info.samplerate;
}

Signal AudioReader::read(Index count) {
  Signal chunk(count, channels_);
  const Index frames = sf_readf_double(file_.get(), chunk.row(0), count);
  if (sf_error(file_.get()) != 0) refuse("Cannot read {}: {}", name_, sf_strerror(file_.get()));
  return frames == count ? chunk : chunk.slice(0, frames);
}

void AudioWriter::require_format(const std::string& name, const std::string& raw_encoding) {
  format_to_write(name, raw_encoding);
}

AudioWriter::AudioWriter(const std::string& name, Index channels, double rate,
                         const std::string& raw_encoding)
    : name_(name == "-" ? "the standard output" : name), file_(nullptr, sf_close) {
  SF_INFO info{};
  info.samplerate = static_cast<int>(std::lround(rate));
  info.channels = static_cast<int>(channels);
  info.format = format_to_write(name, raw_encoding);
  const int descriptor = name == "-"
                             ? dup(STDOUT_FILENO)
                             : open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) refuse("Cannot write {}: {}.", name_, std::strerror(errno));
  // Opening raw samples writes nothing, so the header can follow.
  file_.reset(sf_open_fd(descriptor, SFM_WRITE, &info, SF_TRUE));
  if (!file_) refuse("Cannot write {}: {}", name_, sf_strerror(nullptr));
  if (is_pipe(name) && raw_encoding.empty()) {
    const std::string header = endless_wav_header(info.channels, info.samplerate);
    if (::write(descriptor, header.data(), header.size()) != std::ssize(header))
      refuse("Cannot write {}: {}.", name_, std::strerror(errno));
  }
  sf_command(file_.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
  sf_command(file_.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
}

void AudioWriter::write(const Signal& signal) {
  if (sf_writef_double(file_.get(), signal.row(0), signal.frames) != signal.frames)
    refuse("Cannot write {}: {}", name_, sf_strerror(file_.get()));
}

void AudioWriter::close() {
  if (const int error = sf_close(file_.release()))
    refuse("Cannot write {}: {}", name_, sf_error_number(error));
}

}  // namespace antiphase::io
