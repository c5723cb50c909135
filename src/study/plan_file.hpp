#pragma once

#include "io/file.hpp"
#include "study/plan.hpp"

/// Experiment files, in TOML. docs/experiments.md describes the format.
namespace antiphase {

/// `text` is the contents of `file`, which the file names in it are relative to. A file that a run
/// saved in an earlier format gains the settings that keep its meaning.
Plan parse_plan(const io::Path& file, const std::string& text);

/// A file that repeats these cases. What they share stands once, and file names are absolute.
std::string format_plan(const std::vector<NamedExperiment>& cases);

/// Whether `format_plan` gave this text in the releases that wrote format 1.
bool is_format_1(const std::string& text);

/// Whether two texts from `format_plan` ask for the same. `stored` may be of an earlier format.
bool same_request(const std::string& stored, const std::string& asked);

/// The settings whose values differ between the cases.
std::vector<const Setting*> varying_settings(const std::vector<NamedExperiment>& cases);

}  // namespace antiphase
