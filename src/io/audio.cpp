#include "antiphase/io/audio.hpp"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include <regex>
#include "antiphase/core/error.hpp"
#include "antiphase/io/columns.hpp"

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

// libsndfile shortens a cut-off file, and says so only in its log.
void require_whole(const Path& path, SNDFILE* file) {
  std::string log(16384, '\0');
  log.resize(sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size())));
  if (log.find("Last page lacks an end-of-stream bit") != std::string::npos)
    refuse("{} is cut off: it has no last page. Save or copy it again.", path.string());
  static const std::regex mismatch(
      R"((?:data|SSND|riff|Riff size|Data Size) *: (\d+) \(should be (\d+)\))");
  std::smatch sizes;
  if (!std::regex_search(log, sizes, mismatch)) return;
  const double promised = std::stod(sizes[1]), found = std::stod(sizes[2]);
  // Programs that write to a pipe put nearly the largest 32-bit size.
  const bool unknown = promised >= 0x7F000000 && promised <= 0xFFFFFFFF;
  // Some writers count the header in too.
  if (!unknown && promised > found + 64)
    refuse("{} is cut off: its header promises {} bytes, but it has {}. Save or copy it again.",
           path.string(), promised, found);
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
  SF_INFO info{};
  require_whole(path, open_for_reading(path, info).get());
  if (info.frames == 0) refuse("{} holds no samples. Record or save it again.", path.string());
  if (info.frames == SF_COUNT_MAX) {
    refuse("{} is cut off, or does not state its length. Save it again as WAV.", path.string());
  }
  const auto open = [path](Index) -> Stream {
    SF_INFO info{};
    const auto file = open_for_reading(path, info);
    return [path, file, info, position = Index{0}](Index count) mutable {
      Signal chunk(count, info.channels);
      const Index read = sf_readf_double(file.get(), chunk.row(0), count);
      // An MP3 file's length may be an estimate, from its size and bit rate.
      const Index slack = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG
                              ? std::max<Index>(1152, info.frames / 100)
                              : 0;
      if (read < std::min(count, info.frames - slack - position)) {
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
