#pragma once

#include "antiphase/core/fuzzy.hpp"

namespace antiphase::io {

/// The system as a .fis file of MATLAB's Fuzzy Logic Toolbox.
std::string format_fis(const FuzzySystem& system);

}  // namespace antiphase::io
