#pragma once

#include "antiphase/experiment/plan.hpp"
#include "antiphase/io/file.hpp"

/// Experiment files, in TOML. docs/experiments.md describes the format.
namespace antiphase {

/// File names in the plan are relative to the experiment file.
Plan read_plan(const io::Path& file);

/// A file that repeats these cases. What they share stands once, and file names are absolute.
std::string format_plan(const std::vector<NamedExperiment>& cases);

/// The settings whose values differ between the cases.
std::vector<const Setting*> varying_settings(const std::vector<NamedExperiment>& cases);

}  // namespace antiphase
