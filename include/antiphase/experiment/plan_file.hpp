#pragma once

#include "antiphase/experiment/plan.hpp"
#include "antiphase/io/file.hpp"

/// Experiment files, in TOML. docs/experiments.md describes the format.
namespace antiphase {

/// `text` is the contents of `file`, which the file names in it are relative to.
Plan parse_plan(const io::Path& file, const std::string& text);

/// A file that repeats these cases. What they share stands once, and file names are absolute.
std::string format_plan(const std::vector<NamedExperiment>& cases);

/// The settings whose values differ between the cases.
std::vector<const Setting*> varying_settings(const std::vector<NamedExperiment>& cases);

}  // namespace antiphase
