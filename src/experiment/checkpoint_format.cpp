#include "checkpoint_format.hpp"
#include <numeric>
#include "antiphase/core/error.hpp"

namespace antiphase {
namespace {

constexpr int kCheckpointFormat = 1;

// FNV-1a. It is there to catch damage, so that no stored size is ever trusted wrongly.
std::uint64_t checksum(const std::vector<std::uint8_t>& bytes) {
  return std::accumulate(
      bytes.begin(), bytes.end(), std::uint64_t{14695981039346656037U},
      [](std::uint64_t hash, std::uint8_t byte) { return (hash ^ byte) * 1099511628211U; });
}

}  // namespace

std::string sealed(const Document& contents) {
  std::vector<std::uint8_t> body = Document::to_cbor(contents);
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
  try {
    const Document outer = Document::from_cbor(bytes);
    if (outer.at("format") > kCheckpointFormat)
      refuse("A newer Antiphase wrote {}. Upgrade to read it.", name);
    const auto& body = outer.at("body").get_binary();
    if (outer.at("checksum") != checksum(body)) refuse("{} is damaged. {}.", name, remedy);
    take(Document::from_cbor(body));
  } catch (const Document::exception& error) {
    refuse("{} is damaged ({}). {}.", name, error.what(), remedy);
  }
}

}  // namespace antiphase
