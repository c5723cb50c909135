#include "antiphase/io/spool.hpp"

#include <fstream>
#include <memory>

#include "antiphase/core/error.hpp"

namespace antiphase::io {
namespace {

template <class T>
void write_as(FileWriter& file, const Signal& signal) {
  const std::vector<T> values(signal.values.begin(), signal.values.end());
  file.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

template <class T>
void read_as(std::ifstream& file, Signal& signal) {
  std::vector<T> values(signal.values.size());
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  std::ranges::copy(values, signal.values.begin());
}

const Path& cut_to(const Spool& spool, Index frames) {
  spool.require(frames);
  if (exists(spool.file)) resize_file(spool.file, frames * spool.frame_bytes());
  return spool.file;
}

}  // namespace

void Spool::require(Index frames) const {
  if (frames > 0 &&
      (!exists(file) || static_cast<Index>(file_size(file)) < frames * frame_bytes())) {
    refuse("{} is missing or cut off. Start again with --overwrite.", file.string());
  }
}

Stream Spool::read() const {
  return [spool = *this,
          stream = std::make_shared<std::ifstream>(file, std::ios::binary)](Index count) {
    Signal signal(count, spool.channels);
    (spool.float64 ? read_as<double> : read_as<float>)(*stream, signal);
    return signal;
  };
}

SpoolWriter::SpoolWriter(Spool spool, Index frames)
    : spool_(std::move(spool)), file_(cut_to(spool_, frames), true) {}

void SpoolWriter::write(const Signal& signal) {
  (spool_.float64 ? write_as<double> : write_as<float>)(file_, signal);
}

void SpoolWriter::secure() { file_.sync(); }

}  // namespace antiphase::io
