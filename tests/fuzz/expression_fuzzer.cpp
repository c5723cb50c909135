// A libFuzzer target for the parser of typed losses. scripts/fuzz builds and runs it.
#include <cstdlib>

#include "antiphase/core/error.hpp"
#include "antiphase/core/expression.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    int depth = 0;
    for (const auto& step : antiphase::Expression::parse({data, size}, 3, 2).steps) {
      depth += 1 - step.arguments;
      if (depth < 1) std::abort();
    }
    if (depth != 1) std::abort();
  } catch (const antiphase::InputError&) {
    return 0;
  }
  return 0;
}
