#pragma once

#include "antiphase/experiment/study.hpp"
#include "report/folder.hpp"

namespace antiphase::report {

/// Stages what was learnt, in every form that suits the model: weights.npy, .mat, .pt and .h, and
/// model.fis.
void export_model(const Case& one, const Detail& detail, const ResultFolder& folder);

}  // namespace antiphase::report
