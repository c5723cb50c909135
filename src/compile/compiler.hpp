#pragma once

#include <filesystem>
#include <string>

namespace antiphase::compile {

/// The system's C compiler: GCC or Clang.
struct Compiler {
  std::filesystem::path program;

  /// Takes $ANTIPHASE_CC if that is set. Otherwise it looks beside LibTorch, where a conda
  /// environment has its compiler, and then on the PATH. Throws `Unsupported` if there is none.
  static Compiler find();

  /// Text that changes with the compiler or the flags.
  std::string identity() const;
  /// The bytes of a shared library. No shell is involved. Throws `Unsupported` if it fails.
  std::string build(const std::string& source) const;
};

}  // namespace antiphase::compile
