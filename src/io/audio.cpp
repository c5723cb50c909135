#include "io/audio.hpp"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <mutex>

#include "antiphase/core/error.hpp"
#include "audio_container.hpp"
#include "io/columns.hpp"
#include "mp3.hpp"

namespace antiphase::io {
namespace {

// A failed sf_open leaves its cause in a global, and soxr_create fills a shared FFT table.
std::mutex opening_mutex;

std::shared_ptr<SNDFILE> open_for_reading(const Path& path, SF_INFO& info) {
  const std::scoped_lock lock(opening_mutex);
  SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
  if (file == nullptr) {
    refuse("Cannot read {} as audio: {} Save it as WAV, FLAC, .npy, .mat or CSV.", path.string(),
           sf_strerror(nullptr));
  }
  return {file, sf_close};
}

// Makes `info` describe the samples of a file whose header states too few, as if it had no header.
void describe_as_raw(const Path& path, const SampleBytes& samples, SF_INFO& info) {
  static const std::map<int, Index> kSampleBytes{
      {SF_FORMAT_PCM_S8, 1}, {SF_FORMAT_PCM_U8, 1}, {SF_FORMAT_ULAW, 1},
      {SF_FORMAT_ALAW, 1},   {SF_FORMAT_PCM_16, 2}, {SF_FORMAT_PCM_24, 3},
      {SF_FORMAT_PCM_32, 4}, {SF_FORMAT_FLOAT, 4},  {SF_FORMAT_DOUBLE, 8}};
  const int encoding = info.format & SF_FORMAT_SUBMASK;
  if (!kSampleBytes.contains(encoding)) {
    refuse("{} holds more samples than its header states. Save it again as uncompressed WAV.",
           path.string());
  }
  // libsndfile names the byte order only where it is not the usual one of the container.
  int order = info.format & SF_FORMAT_ENDMASK;
  if (order == SF_ENDIAN_FILE) order = samples.big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE;
  info.format = SF_FORMAT_RAW | encoding | order;
  info.frames = samples.size / (info.channels * kSampleBytes.at(encoding));
}

std::shared_ptr<SNDFILE> open_samples(const Path& path, SF_INFO info,
                                      const std::optional<SampleBytes>& raw) {
  if (!raw) info = {};
  auto file = open_for_reading(path, info);
  if (raw) {
    sf_count_t offset = raw->offset;
    sf_command(file.get(), SFC_SET_RAW_START_OFFSET, &offset, sizeof offset);
    sf_seek(file.get(), 0, SEEK_SET);
  }
  return file;
}

class Resampler {
 public:
  Resampler(const Source& source, Index trial, double rate)
      : read_(source.open(trial)), channels_(source.channels) {
    const soxr_io_spec_t types = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, SOXR_DOUBLE_PRECISION);
    soxr_error_t error = nullptr;
    const std::scoped_lock lock(opening_mutex);
    soxr_.reset(soxr_create(source.rate, rate, channels_, &error, &types, &quality, nullptr));
    if (error != nullptr) refuse("Cannot resample {} to {} Hz: {}.", source.name, rate, error);
  }

  // libsoxr holds output back instead of delaying it, and the source's trailing zeros flush it.
  Signal read(Index count) {
    Signal output(count, channels_);
    for (Index done = 0; done < count;) {
      if (used_ == input_.frames) {
        input_ = read_(4096);
        used_ = 0;
      }
      size_t taken = 0;
      size_t given = 0;
      const soxr_error_t error = soxr_process(soxr_.get(), input_.row(used_), input_.frames - used_,
                                              &taken, output.row(done), count - done, &given);
      if (error != nullptr) throw std::runtime_error(error);
      used_ += static_cast<Index>(taken);
      done += static_cast<Index>(given);
    }
    return output;
  }

 private:
  Stream read_;
  Index channels_;
  std::unique_ptr<soxr, decltype(&soxr_delete)> soxr_{nullptr, soxr_delete};
  Signal input_;
  Index used_ = 0;
};

}  // namespace

Source open_audio(const Path& path) {
  require_file(path);
  std::ifstream bytes(path, std::ios::binary);
  const std::optional<SampleBytes> unfinished = check_audio_length(path.string(), bytes);
  SF_INFO info{};
  open_for_reading(path, info);
  if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG) return open_mp3(path);
  if (unfinished) describe_as_raw(path, *unfinished, info);
  if (info.frames == 0) refuse("{} holds no samples. Record or save it again.", path.string());
  if (info.frames == SF_COUNT_MAX) {
    refuse("{} is cut off, or does not state its length. Save it again as WAV.", path.string());
  }
  const auto open = [path, info, unfinished](Index) -> Stream {
    const auto file = open_samples(path, info, unfinished);
    return [path, file, info, position = Index{0}](Index count) mutable {
      Signal chunk(count, info.channels);
      const Index wanted = std::clamp<Index>(info.frames - position, 0, count);
      if (const Index read = sf_readf_double(file.get(), chunk.row(0), wanted); read < wanted) {
        refuse(
            "{} is cut off or damaged after {} of its {} samples. Copy it again, or save it as "
            "WAV.",
            path.string(), position + read, info.frames);
      }
      require_finite(path.string(), chunk, position);
      position += count;
      return chunk;
    };
  };
  return {path.string(), info.frames, info.channels, static_cast<double>(info.samplerate), open};
}

Source resample(const Source& source, double rate) {
  const Index frames = std::llround(static_cast<double>(source.frames) * rate / source.rate);
  return {source.name, std::max<Index>(frames, 1), source.channels, rate,
          [source, rate](Index trial) -> Stream {
            return [resampler = std::make_shared<Resampler>(source, trial, rate)](Index count) {
              return resampler->read(count);
            };
          }};
}

WavWriter::WavWriter(const Path& path, Index frames, Index channels, double rate)
    : name_(path.string()), file_(nullptr, sf_close) {
  SF_INFO info{};
  info.samplerate = std::max(1, static_cast<int>(std::lround(rate)));
  info.channels = static_cast<int>(channels);
  info.format =
      (4 * frames * channels < 4'000'000'000 ? SF_FORMAT_WAV : SF_FORMAT_RF64) | SF_FORMAT_FLOAT;
  const std::scoped_lock lock(opening_mutex);
  file_.reset(sf_open(path.c_str(), SFM_WRITE, &info));
  if (!file_) refuse_failed(sf_strerror(nullptr));
  // The PEAK chunk holds the time of writing, which would make equal runs differ.
  sf_command(file_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
}

void WavWriter::write(const Signal& signal) {
  if (sf_writef_double(file_.get(), signal.row(0), signal.frames) != signal.frames) {
    refuse_failed(sf_strerror(file_.get()));
  }
}

void WavWriter::close() {
  if (const int error = sf_close(file_.release())) refuse_failed(sf_error_number(error));
}

void WavWriter::refuse_failed(const char* cause) const {
  refuse("Cannot write {}: {} Choose another place with --out.", name_, cause);
}

}  // namespace antiphase::io
