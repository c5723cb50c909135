#pragma once

#include "antiphase/core/snapshot.hpp"

/// Files that Python's `torch.load` reads, and that its `torch.save` writes: a dict of tensors.
namespace antiphase {

std::string format_torch_file(const NamedArrays& arrays, bool float64);
NamedArrays parse_torch_file(const std::string& name, const std::string& bytes);

}  // namespace antiphase
