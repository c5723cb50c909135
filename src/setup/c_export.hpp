#pragma once

#include "processors/export_c.hpp"
#include "setup/case.hpp"

namespace antiphase {

/// The filter of a case that asks for `--export-c`, at this step. Refuses one that cannot be
/// exported. Empty if the case does not ask.
std::optional<ExportedC> exported_c_of(const Case& one, double step);

}  // namespace antiphase
