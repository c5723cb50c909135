#include "mp3.hpp"

#include <mpg123.h>

#include <algorithm>

#include "antiphase/core/error.hpp"

namespace antiphase::io {
namespace {

class Decoder {
 public:
  explicit Decoder(const Path& path, long flags = 0) : name_(path.string()) {
    int encoding = 0;
    check(handle_ ? MPG123_OK : MPG123_ERR);
    check(mpg123_param(handle_.get(), MPG123_ADD_FLAGS,
                       MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_GAPLESS | flags, 0));
    check(mpg123_open(handle_.get(), path.c_str()));
    check(mpg123_getformat(handle_.get(), &rate, &channels, &encoding));
    check(encoding == MPG123_ENC_FLOAT_32 ? MPG123_OK : MPG123_BAD_OUTFORMAT);
  }

  Index length() const { return mpg123_length(handle_.get()); }
  void count_frames() const { check(mpg123_scan(handle_.get())); }

  /// The next `count` frames, of which the file must hold the first `present`.
  Signal read(Index count, Index present) const {
    std::vector<float> samples(present * channels);
    size_t bytes = 0;
    if (present > 0) {
      const int status =
          mpg123_read(handle_.get(), samples.data(), samples.size() * sizeof(float), &bytes);
      if (bytes < samples.size() * sizeof(float)) check(status == MPG123_OK ? MPG123_ERR : status);
    }
    Signal chunk(count, channels);
    std::ranges::copy(samples, chunk.values.begin());
    return chunk;
  }

  long rate = 0;
  int channels = 0;

 private:
  void check(int status) const {
    if (status == MPG123_NEW_FORMAT)
      refuse("{} changes its rate or channels partway. Save it again as WAV.", name_);
    if (status != MPG123_OK)
      refuse("{} is cut off or damaged. Copy it again, or save it as WAV.", name_);
  }

  std::string name_;
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_{mpg123_new(nullptr, nullptr),
                                                                   mpg123_delete};
};

}  // namespace

Source open_mp3(const Path& path) {
  // Without the file's size libmpg123 cannot estimate, so this length is one that a header states.
  const Index stated = Decoder(path, MPG123_NO_PEEK_END).length();
  const Decoder whole(path);
  whole.count_frames();
  const Index frames = whole.length();
  // Encoders differ in whether they count the frame that holds the header.
  constexpr Index kMpegFrame = 1152;
  if (frames <= 0 || frames + kMpegFrame < stated) {
    refuse("{} is cut off: its header promises {} samples, but it has {}. Save or copy it again.",
           path.string(), stated, frames);
  }
  const auto open = [path, frames](Index) -> Stream {
    return [decoder = std::make_shared<const Decoder>(path), left = frames](Index count) mutable {
      const Index present = std::min(count, left);
      left -= present;
      return decoder->read(count, present);
    };
  };
  return {path.string(), frames, whole.channels, static_cast<double>(whole.rate), open};
}

}  // namespace antiphase::io
