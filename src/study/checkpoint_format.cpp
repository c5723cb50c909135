#include "study/checkpoint_format.hpp"
#include <numeric>
#include "antiphase/core/error.hpp"
#include "study/checkpoint.hpp"

namespace antiphase {
namespace {

constexpr int kCheckpointFormat = 2;

// FNV-1a. It is there to catch damage, so that no stored size is ever trusted wrongly.
std::uint64_t checksum(const std::vector<std::uint8_t>& bytes) {
  return std::accumulate(
      bytes.begin(), bytes.end(), std::uint64_t{14695981039346656037U},
      [](std::uint64_t hash, std::uint8_t byte) { return (hash ^ byte) * 1099511628211U; });
}

// The CBOR parser recurses for each level, so a file could overflow the stack. This walks the heads
// of the items instead. It also turns down tags and items of unstated length, which are never
// written, and lengths past the end.
bool is_well_nested(std::span<const std::uint8_t> cbor) {
  constexpr size_t kMostDepth = 32;
  enum Major : std::uint8_t { kBytes = 2, kText, kArray, kMap, kTag };
  std::vector<std::uint64_t> items_left{1};
  size_t at = 0;
  while (!items_left.empty()) {
    if (items_left.back()-- == 0) {
      items_left.pop_back();
      continue;
    }
    if (at == cbor.size() || items_left.size() > kMostDepth) return false;
    // The low five bits are a number up to 23, or say that 1, 2, 4 or 8 bytes hold it.
    const int major = cbor[at] >> 5, low = cbor[at] & 31;
    const size_t width = low < 24 ? 0 : size_t{1} << (low - 24);
    if (major == kTag || low > 27 || width > cbor.size() - ++at) return false;
    std::uint64_t length = width == 0 ? low : 0;
    for (const size_t end = at + width; at < end; ++at) length = length << 8 | cbor[at];
    if (major < kBytes || major > kMap) continue;
    if (length > cbor.size() - at) return false;
    if (major <= kText) {
      at += length;
    } else {
      items_left.push_back(major == kMap ? 2 * length : length);
    }
  }
  return true;
}

}  // namespace

std::uint64_t checksum_of(const NamedArrays& arrays) { return checksum(Document::to_cbor(arrays)); }

std::string sealed(const Document& contents) { return sealed_cbor(Document::to_cbor(contents)); }

std::string sealed_cbor(std::vector<std::uint8_t> body) {
  const std::uint64_t sum = checksum(body);
  std::string bytes;
  Document::to_cbor({{"format", kCheckpointFormat},
                     {"checksum", sum},
                     {"body", Document::binary(std::move(body))}},
                    bytes);
  return bytes;
}

void read_sealed(const std::string& name, std::string_view bytes, const char* remedy,
                 const std::function<void(const Document&)>& take) {
  const auto parse = [&](std::span<const std::uint8_t> cbor) {
    if (!is_well_nested(cbor)) refuse("{} is damaged. {}.", name, remedy);
    return Document::from_cbor(cbor.begin(), cbor.end());
  };
  try {
    const Document outer =
        parse({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
    if (outer.at("format") > kCheckpointFormat)
      refuse("A newer Antiphase wrote {}. Upgrade to read it.", name);
    const auto& body = outer.at("body").get_binary();
    if (outer.at("checksum") != checksum(body)) refuse("{} is damaged. {}.", name, remedy);
    take(parse(body));
  } catch (const Document::exception& error) {
    refuse("{} is damaged ({}). {}.", name, error.what(), remedy);
  }
}

}  // namespace antiphase
