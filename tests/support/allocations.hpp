#pragma once

#include <cstddef>

namespace antiphase::test {

/// How often malloc has been called, in a program that links allocations.cpp.
extern size_t allocations;

}  // namespace antiphase::test
