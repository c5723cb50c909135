#include "io/spool.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>

#include "antiphase/core/error.hpp"

namespace antiphase::io {
namespace {

template <class T>
void write_as(FileWriter& file, SpoolChecksum& checksum, const Signal& signal) {
  const std::vector<T> values(signal.values.begin(), signal.values.end());
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  checksum.add(bytes);
  file.write(bytes);
}

template <class T>
void read_as(std::ifstream& file, Signal& signal) {
  std::vector<T> values(signal.values.size());
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  std::ranges::copy(values, signal.values.begin());
}

std::string_view record_of(const SpoolChecksum& checksum) {
  return {reinterpret_cast<const char*>(&checksum), sizeof checksum};
}

[[noreturn]] void refuse_damaged(const Spool& spool) {
  refuse("{} is missing, cut off or damaged. Start again with --overwrite.", spool.file.string());
}

// Reads on until the checksum covers `bytes`.
void extend(SpoolChecksum& checksum, const Spool& spool, std::uint64_t bytes) {
  std::ifstream file(spool.file, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(checksum.bytes));
  for (std::string block; checksum.bytes < bytes; checksum.add(block)) {
    block.resize(std::min<std::uint64_t>(bytes - checksum.bytes, 1 << 20));
    if (!file.read(block.data(), std::ssize(block))) refuse_damaged(spool);
  }
}

// The checksum of the first frames, once they have been compared with the first record that covers
// them. A checkpoint of format 1 has no records, so only its length is checked.
SpoolChecksum verified(const Spool& spool, Index frames) {
  SpoolChecksum wanted;
  if (frames == 0) return wanted;
  if (!is_regular_file(spool.file)) refuse_damaged(spool);
  extend(wanted, spool, frames * spool.frame_bytes());
  const Path records = Spool::checksums_of(spool.file);
  if (!is_regular_file(records)) return wanted;
  std::ifstream file(records, std::ios::binary);
  SpoolChecksum record;
  while (record.bytes < wanted.bytes) {
    if (!file.read(reinterpret_cast<char*>(&record), sizeof record)) refuse_damaged(spool);
  }
  SpoolChecksum found = wanted;
  extend(found, spool, record.bytes);
  if (found.hash != record.hash) refuse_damaged(spool);
  return wanted;
}

// Drops what follows the frames that `kept` covers, and the records of that.
const Path& cut_to(const Spool& spool, const SpoolChecksum& kept) {
  const Path records = Spool::checksums_of(spool.file);
  if (kept.bytes == 0) {
    remove(records);
    remove(spool.file);
  } else {
    write_atomically(records, record_of(kept), true);
    resize_file(spool.file, kept.bytes);
  }
  return spool.file;
}

}  // namespace

void SpoolChecksum::add(std::string_view more) {
  for (size_t at = 0; at + 4 <= more.size(); at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &more[at], sizeof word);
    hash = (hash ^ word) * 1099511628211U;
  }
  bytes += more.size();
}

void Spool::require(Index frames) const { verified(*this, frames); }

Stream Spool::read() const {
  return [spool = *this,
          stream = std::make_shared<std::ifstream>(file, std::ios::binary)](Index count) {
    Signal signal(count, spool.channels);
    (spool.float64 ? read_as<double> : read_as<float>)(*stream, signal);
    return signal;
  };
}

SpoolWriter::SpoolWriter(Spool spool, Index frames)
    : spool_(std::move(spool)),
      checksum_(verified(spool_, frames)),
      file_(cut_to(spool_, checksum_), true),
      checksums_(Spool::checksums_of(spool_.file), true) {}

void SpoolWriter::write(const Signal& signal) {
  (spool_.float64 ? write_as<double> : write_as<float>)(file_, checksum_, signal);
}

void SpoolWriter::secure() {
  file_.sync();
  checksums_.write(record_of(checksum_));
  checksums_.sync();
}

}  // namespace antiphase::io
