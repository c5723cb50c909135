#pragma once

#include <cstdint>

namespace antiphase::kernel {

/// Treats denormal numbers as zero on this thread while it lives. Decaying weights and signals
/// reach them, and some CPUs then slow down a hundredfold.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  std::uint64_t saved_;
};

}  // namespace antiphase::kernel
