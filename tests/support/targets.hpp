#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace antiphase::test {

/// Calls `check` with each instruction set that this CPU has, one at a time.
template <class Check>
void on_every_target(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace antiphase::test
