#include "audio_container.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "antiphase/core/error.hpp"

namespace antiphase::io {
namespace {

// A file that is a row of chunks, each an identifier, a size and that many bytes.
struct ChunkLayout {
  std::string_view magic, samples_id;
  Index first_chunk, id_bytes, size_bytes, alignment;
  bool big_endian;
  /// The bytes at the start of the samples' chunk that are no samples.
  Index preamble = 0;
  bool size_counts_header = false;

  Index header_bytes() const { return id_bytes + size_bytes; }
};

constexpr std::array kLayouts{ChunkLayout{"RIFF", "data", 12, 4, 4, 2, false},
                              ChunkLayout{"RIFX", "data", 12, 4, 4, 2, true},
                              ChunkLayout{"RF64", "data", 12, 4, 4, 2, false},
                              ChunkLayout{"riff", "data", 40, 16, 8, 8, false, 0, true},  // Wave64
                              ChunkLayout{"FORM", "SSND", 12, 4, 4, 2, true, 8},          // AIFF
                              ChunkLayout{"caff", "data", 8, 4, 8, 1, true, 4}};

// Programs that write to a pipe cannot know the size. They put one just under 2³¹ or 2³², or -1.
bool is_placeholder(Index size) {
  return size < 0 || (size >= 0x7EFF0000 && size <= 0x80000000) ||
         (size >= 0xFFFF0000 && size <= 0xFFFFFFFF);
}

class Container {
 public:
  Container(std::string name, std::istream& file)
      : name_(std::move(name)), file_(file), size_(file.seekg(0, std::ios::end).tellg()) {}

  std::optional<SampleBytes> check() {
    const std::string magic = bytes_at(0, 4);
    if (magic == "OggS") check_pages();
    if (magic == ".snd") return check_extent({number_at(4, 4, true), number_at(8, 4, true), true});
    const auto* layout = std::ranges::find(kLayouts, magic, &ChunkLayout::magic);
    return layout == kLayouts.end() ? std::nullopt : check_chunks(*layout);
  }

 private:
  std::string bytes_at(Index offset, Index count) {
    std::string bytes(std::clamp<Index>(size_ - offset, 0, count), '\0');
    if (!bytes.empty()) file_.seekg(offset).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  Index number_at(Index offset, Index count, bool big_endian) {
    std::string bytes = bytes_at(offset, count);
    if (!big_endian) std::ranges::reverse(bytes);
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return static_cast<Index>(number);
  }

  Index chunk_size(const ChunkLayout& layout, Index at) {
    const Index size = number_at(at + layout.id_bytes, layout.size_bytes, layout.big_endian);
    return layout.size_counts_header ? std::max(size, layout.header_bytes()) - layout.header_bytes()
                                     : size;
  }

  std::optional<SampleBytes> check_chunks(const ChunkLayout& layout) {
    std::optional<Index> long_size;  // RF64 keeps the samples' size in a chunk of its own
    for (Index at = layout.first_chunk; at + layout.header_bytes() <= size_;) {
      const std::string id = bytes_at(at, 4);
      const Index body = at + layout.header_bytes(), size = chunk_size(layout, at);
      if (id == "ds64") long_size = number_at(body + 8, 8, false);
      if (id == layout.samples_id) {
        const Index stated = long_size.value_or(size);
        const Index preamble = layout.preamble + (id == "SSND" ? number_at(body, 4, true) : 0);
        return check_extent(
            {body + preamble, stated < 0 ? -1 : std::max<Index>(stated - preamble, 0),
             layout.big_endian},
            &layout);
      }
      if (size < 0 || size > size_ || id[0] == '\0') break;
      at = round_up(body + size, layout.alignment);
    }
    return std::nullopt;
  }

  std::optional<SampleBytes> check_extent(SampleBytes stated, const ChunkLayout* layout = nullptr) {
    constexpr Index kHeaderSlack = 64;  // some writers count their header in
    const Index found = std::max<Index>(size_ - stated.offset, 0);
    if (stated.size > found + kHeaderSlack && !is_placeholder(stated.size)) {
      refuse(
          "{} is cut off: its header promises {} bytes of samples, but it has {}. Save or copy it "
          "again.",
          name_, stated.size, found);
    }
    if (stated.size < 0 || stated.size >= found) return std::nullopt;
    const Index end = stated.offset + stated.size;
    // Not every writer pads a chunk as it should.
    if (samples_end_at(end, layout) ||
        (layout != nullptr && samples_end_at(round_up(end, layout->alignment), layout)))
      return std::nullopt;
    return SampleBytes{stated.offset, found, stated.big_endian};
  }

  // Whether what follows is padding, a tag or another chunk. Anything else is more samples.
  bool samples_end_at(Index at, const ChunkLayout* layout) {
    constexpr Index kLongestPadding = 4096;  // one disk block
    const std::string next = bytes_at(at, kLongestPadding);
    const Index left = size_ - at;
    if (left < 8 || (left < kLongestPadding && next.find_first_not_of('\0') == std::string::npos))
      return true;
    if ((next.starts_with("TAG") && left == 128) || next.starts_with("APETAGEX") ||
        (next.starts_with("ID3") && next[3] >= 2 && next[3] <= 4 && next[4] == 0))
      return true;
    if (layout == nullptr) return false;
    if (next.starts_with(layout->magic)) refuse_joined();
    const Index size = chunk_size(*layout, at);
    const bool named = std::all_of(next.begin(), next.begin() + 4, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == ' ' || letter == '_';
    });
    return next.starts_with("LIST") || (named && size >= 0 && size <= left);
  }

  // An Ogg page is 27 bytes, the lengths of its segments, and those segments.
  void check_pages() {
    constexpr Index kPageHeader = 27, kBeginsStream = 2, kEndsStream = 4;
    Index at = 0;
    bool ended = false;
    while (at + kPageHeader <= size_ && bytes_at(at, 4) == "OggS") {
      const Index flags = number_at(at + 5, 1, false), segments = number_at(at + 26, 1, false);
      if (ended && (flags & kBeginsStream) != 0) refuse_joined();
      ended = (flags & kEndsStream) != 0;
      for (const unsigned char length : bytes_at(at + kPageHeader, segments)) at += length;
      at += kPageHeader + segments;
    }
    if (!ended || at > size_)
      refuse("{} is cut off: it has no last page. Save or copy it again.", name_);
  }

  [[noreturn]] void refuse_joined() const {
    refuse("{} is several audio files joined end to end. Save it again as one recording.", name_);
  }

  std::string name_;
  std::istream& file_;
  Index size_;
};

}  // namespace

std::optional<SampleBytes> check_audio_length(const std::string& name, std::istream& file) {
  return Container(name, file).check();
}

}  // namespace antiphase::io
