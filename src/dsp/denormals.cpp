#include "dsp/denormals.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace antiphase::kernel {
namespace {

#ifdef __x86_64__
constexpr std::uint64_t kFlushBits = 0x8040;  // MXCSR: flush-to-zero, denormals-are-zero
std::uint64_t control_word() { return _mm_getcsr(); }
void set_control_word(std::uint64_t word) { _mm_setcsr(static_cast<unsigned>(word)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushBits = 1U << 24U;  // FPCR: flush-to-zero
std::uint64_t control_word() {
  std::uint64_t word = 0;
  asm volatile("mrs %0, fpcr" : "=r"(word));
  return word;
}
void set_control_word(std::uint64_t word) { asm volatile("msr fpcr, %0" : : "r"(word)); }
#else
#error "Antiphase runs on x86-64 and AArch64."
#endif

}  // namespace

FlushDenormals::FlushDenormals() : saved_(control_word()) { set_control_word(saved_ | kFlushBits); }

FlushDenormals::~FlushDenormals() { set_control_word(saved_); }

}  // namespace antiphase::kernel
