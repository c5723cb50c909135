// A libFuzzer target for every parser of ours. The first byte picks one. scripts/fuzz builds and
// runs it.
#include <cstdlib>

#include <cmath>
#include <numeric>
#include <sstream>
#include "../../src/io/audio_container.hpp"
#include "../../src/io/mat_tree.hpp"
#include "../../src/study/checkpoint_format.hpp"
#include "antiphase/core/error.hpp"
#include "antiphase/core/options.hpp"
#include "core/expression.hpp"
#include "io/npy.hpp"
#include "io/table.hpp"

namespace antiphase {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void parse_loss(std::string_view text) {
  int depth = 0;
  for (const auto& step : Expression::parse(text, 3, 2).steps)
    require((depth += 1 - step.arguments) >= 1);
  require(depth == 1);
}

// The first line picks the columns.
void parse_columns(std::string_view text) {
  const size_t end = std::min(text.find('\n'), text.size());
  const Signal signal = io::select_columns("table", io::parse_table("table", text.substr(end)),
                                           std::string(text.substr(0, end)))
                            .signal;
  require(std::ssize(signal.values) == signal.frames * signal.channels &&
          std::isfinite(energy(signal.values)));
}

void parse_array(std::string_view bytes) {
  const Array array = io::parse_npy("array", bytes);
  require(std::ssize(array.values) ==
          std::reduce(array.shape.begin(), array.shape.end(), Index{1}, std::multiplies()));
}

void parse_options(std::string_view text) {
  const Options options({"part", "", {{"rate", "1", ""}, {"lags", "0/1", ""}, {"on", "true", ""}}},
                        text);
  options.spec();
  options.flag("on");
  require(options.number("rate", 0, 9) <= 9 && options.integers("lags", 0, 9).at(0) <= 9);
}

void parse_checkpoint(std::string_view bytes) {
  read_sealed("state", bytes, "", [](const Document& body) { body.get<BatchState>(); });
}

// As if its checksum were right.
void parse_checkpoint_body(std::string_view bytes) {
  parse_checkpoint(sealed_cbor({bytes.begin(), bytes.end()}));
}

// The first line names the variable.
void parse_octave(std::string_view text) {
  const size_t end = std::min(text.find('\n'), text.size());
  io::is_octave_text(text.substr(end));
  const io::MatNode root = io::parse_octave_text("octave", text.substr(end));
  io::leaf_names(root);
  require(
      !io::read_variable("octave", root, std::string(text.substr(0, end))).array.values.empty());
}

void parse_audio_container(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  if (const auto samples = io::check_audio_length("audio", file))
    require(samples->offset >= 0 && samples->offset + samples->size == std::ssize(bytes));
}

}  // namespace
}  // namespace antiphase

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace antiphase;
  constexpr std::array kParsers{parse_loss,    parse_columns,        parse_array,
                                parse_options, parse_checkpoint,     parse_checkpoint_body,
                                parse_octave,  parse_audio_container};
  try {
    if (size > 0)
      kParsers[static_cast<unsigned char>(data[0]) % kParsers.size()]({data + 1, size - 1});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
