#pragma once

#include <cstdint>
#include <functional>

#include "io/mat.hpp"

// The variables of a MATLAB or Octave file as one tree, and the names that lead through it.

namespace antiphase::io {

/// Structs and cells that lie deeper than this are not read.
inline constexpr int kMostMatDepth = 32;

struct MatNode {
  enum class Kind : std::uint8_t { kNumbers, kComplex, kStruct, kStructArray, kCell, kOther };

  /// The name of the variable or field. The elements of an array have none.
  std::string name = {};
  Kind kind = Kind::kStruct;
  std::vector<Index> shape = {1, 1};
  /// The fields of a struct, or the elements of a cell or struct array in column-major order.
  /// The root is a struct whose fields are the file's variables.
  std::vector<MatNode> children = {};
  /// For `kNumbers`: reads all `size` values, in column-major order.
  std::function<std::vector<double>(Index size)> read = {};
};

/// Reads what `wanted` names in MATLAB's notation, as in "runs(2).paths{1,3}". An empty name, or
/// that of a struct or cell, stands for the only array inside.
MatVariable read_variable(const std::string& file, const MatNode& root, const std::string& wanted);

/// The full name of everything that is no struct or cell.
std::vector<std::string> leaf_names(const MatNode& root);

/// Whether text that starts like this is in the format that Octave's `save` writes by default.
bool is_octave_text(std::string_view start);
/// The tree refers to `text`, which must outlive it.
MatNode parse_octave_text(const std::string& file, std::string_view text);

}  // namespace antiphase::io
