#include "io/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase::io {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view kMagic = "\x93NUMPY";

template <class T>
double decode(const char* from, bool big_endian) {
  std::array<char, sizeof(T)> bytes{};
  std::copy_n(from, sizeof(T), bytes.begin());
  if (big_endian) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<T>(bytes));
}

template <class T>
void decode_all(const char* from, bool big_endian, std::vector<double>& values) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = decode<T>(from + i * sizeof(T), big_endian);
}

template <class T>
void append_bytes(std::string& to, T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  to.append(bytes.begin(), bytes.end());
}

[[noreturn]] void refuse_damaged(const std::string& name) {
  refuse("{} has no whole NumPy header. Save it again with numpy.save.", name);
}

// The text between `open` and `close` that follows a key of the header's Python dictionary.
std::string_view header_value(const std::string& name, std::string_view header,
                              std::string_view key, char open, std::string_view close) {
  const size_t at = header.find(fmt::format("'{}'", key));
  const size_t first = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
  const size_t last =
      first == std::string_view::npos ? first : header.find_first_of(close, first + 1);
  if (last == std::string_view::npos) refuse_damaged(name);
  return trim(header.substr(first + 1, last - first - 1));
}

}  // namespace

Array parse_npy(const std::string& name, std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with(kMagic)) refuse_damaged(name);
  const bool version1 = bytes[6] == 1;
  const size_t start = version1 ? 10 : 12;
  const auto length =
      static_cast<size_t>((version1 ? decode<uint16_t> : decode<uint32_t>)(&bytes[8], false));
  if (bytes.size() < start + length) refuse_damaged(name);
  const std::string_view header = bytes.substr(start, length);
  const std::string_view data = bytes.substr(start + length);

  const std::map<std::string_view, void (*)(const char*, bool, std::vector<double>&)> decoders{
      {"f4", decode_all<float>},   {"f8", decode_all<double>},   {"i1", decode_all<int8_t>},
      {"i2", decode_all<int16_t>}, {"i4", decode_all<int32_t>},  {"i8", decode_all<int64_t>},
      {"u1", decode_all<uint8_t>}, {"u2", decode_all<uint16_t>}, {"u4", decode_all<uint32_t>},
      {"u8", decode_all<uint64_t>}};
  const std::string_view type = header_value(name, header, "descr", '\'', "'");
  const std::string_view code = type.substr(std::min<size_t>(1, type.size()));
  if (code == "c8" || code == "c16") refuse("{} holds complex numbers. Save real samples.", name);
  if (!decoders.contains(code)) {
    refuse("{} holds values of type '{}'. Save it as float32 or float64.", name, type);
  }

  Array array;
  for (const std::string& part : split(header_value(name, header, "shape", '(', ")"), ',')) {
    if (!part.empty())
      array.shape.push_back(integer_in_range(name + "'s shape", part, 0, Index{1} << 53));
  }
  const Index size = checked_size(name, array.shape);
  const Index width = code[1] - '0';
  if (std::ssize(data) < size * width) {
    refuse("{} is cut off: it has {} of its {} values. Save or copy it again.", name,
           std::ssize(data) / width, size);
  }

  array.values.resize(size);
  decoders.at(code)(data.data(), type[0] == '>', array.values);
  if (header_value(name, header, "fortran_order", ':', ",}") == "True")
    return from_column_major(array);
  return array;
}

std::string format_npy(const Array& array, bool float64) {
  std::string header = fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({},), }}",
                                   float64 ? 8 : 4, fmt::join(array.shape, ", "));
  header.resize(round_up(std::ssize(header) + 11, 64) - 11,
                ' ');  // data starts on a multiple of 64
  header += '\n';
  std::string bytes(kMagic);
  append_bytes<uint16_t>(bytes, 1);  // version 1.0
  append_bytes(bytes, static_cast<uint16_t>(header.size()));
  bytes += header;
  for (const double value : array.values) {
    float64 ? append_bytes(bytes, value) : append_bytes(bytes, static_cast<float>(value));
  }
  return bytes;
}

}  // namespace antiphase::io
