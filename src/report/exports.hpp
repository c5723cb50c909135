#pragma once

#include "report/folder.hpp"
#include "study/study.hpp"

namespace antiphase::report {

/// Stages what was learnt, in every form that suits the model: weights.npy, .mat, .pt and .h, and
/// model.fis.
void export_model(const Case& one, const Detail& detail, const ResultFolder& folder);

/// What weights.pt holds. Empty if nothing was learnt that is worth keeping.
NamedArrays model_arrays(const Case& one, const Detail& detail);

}  // namespace antiphase::report
