#pragma once

#include "io/file.hpp"

namespace antiphase::io {

/// Parses a NumPy file of floats or integers, in either byte order and either storage order.
Array parse_npy(const std::string& name, std::string_view bytes);

/// The bytes of a NumPy file of float64, or of float32.
std::string format_npy(const Array& array, bool float64);

}  // namespace antiphase::io
