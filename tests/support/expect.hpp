#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "antiphase/core/error.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline void expect_same(const Solution& actual, const Solution& expected, double tolerance) {
  EXPECT_LT(relative_error(actual.error.values, expected.error.values), tolerance);
  EXPECT_LT(relative_error(actual.weights.values, expected.weights.values), tolerance);
}

/// The message with which `action` refuses its input.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace antiphase::test
