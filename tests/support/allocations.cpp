#include "support/allocations.hpp"

size_t antiphase::test::allocations = 0;

// `new` and Highway both end in malloc.
extern "C" void* __libc_malloc(size_t size);  // NOLINT(bugprone-reserved-identifier): glibc's name
extern "C" void* malloc(size_t size) noexcept {
  ++antiphase::test::allocations;
  return __libc_malloc(size);
}
