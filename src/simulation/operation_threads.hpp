#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase {

/// While it lives, it sets how many threads one LibTorch operation may use on the calling thread.
/// Other threads, and the host's own `at::set_num_threads`, are left alone.
class OperationThreads {
 public:
  explicit OperationThreads(Index threads);
  ~OperationThreads();
  OperationThreads(const OperationThreads&) = delete;
  OperationThreads& operator=(const OperationThreads&) = delete;

 private:
  int earlier_openmp_, earlier_mkl_;
};

}  // namespace antiphase
