#include "simulation/operation_threads.hpp"

#include <ATen/Parallel.h>
#include <dlfcn.h>

// at::set_num_threads also stores its count for every thread that starts later. The two calls that
// it makes for its own thread are made here alone. They are looked up in what LibTorch has loaded,
// since a second OpenMP or MKL linked beside it would not be the one that it uses.
namespace antiphase {
namespace {

void set_openmp_threads(int threads) {
  static const auto set =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (set != nullptr) set(threads);
}

// Returns the earlier count, where 0 stands for MKL's global one.
int exchange_mkl_threads(int threads) {
  static const auto set =
      reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local"));
  return set != nullptr ? set(threads) : 0;
}

}  // namespace

// LibTorch sets both counts when a thread first asks for them, so that must come first.
OperationThreads::OperationThreads(Index threads)
    : earlier_openmp_(at::get_num_threads()),
      earlier_mkl_(exchange_mkl_threads(static_cast<int>(threads))) {
  set_openmp_threads(static_cast<int>(threads));
}

OperationThreads::~OperationThreads() {
  set_openmp_threads(earlier_openmp_);
  exchange_mkl_threads(earlier_mkl_);
}

}  // namespace antiphase
