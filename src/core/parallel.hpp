#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Calls `work(i)` for each i below `count` on up to `threads` threads, and passes on an exception.
template <class Work>
void parallel_for(Index count, Index threads, const Work& work) {
  std::atomic<Index> next = 0;
  const auto drain = [&] {
    try {
      for (Index i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (Index i = 1; i < std::min(threads, count); ++i) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (auto& helper : helpers) helper.get();
}

}  // namespace antiphase
