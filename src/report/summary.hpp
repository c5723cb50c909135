#pragma once

#include <optional>
#include <string>
#include <vector>

#include "study/study.hpp"

/// The figures of a result, which the terminal, the page and the files all take from here.
namespace antiphase::report {

inline constexpr int kSummaryFormat = 1;

/// The figures that a case has.
std::vector<Metric> metrics(const Case& one);

/// The cases' indices from best to worst: by their trials that diverged, then by their score.
/// Cases on different inputs are ranked apart, one group after another.
std::vector<Index> ranking(const StudyResult& result);

/// The middle of a point of the learning curve, and the end of a segment.
double point_seconds(const Case& one, const Outcome& outcome, Index point);
double segment_end_seconds(const Case& one, const Outcome& outcome, Index segment);
double seconds_of(const Case& one, Index frames);

/// A segment's energies over all microphones, and a microphone's over all segments.
Energies segment_total(const Outcome& outcome, Index segment);
Energies mic_total(const Outcome& outcome, Index mic);

std::string mic_name(const Case& one, Index mic);

/// What the learning curve shows: "Noise reduction", "ERLE" or "Reduction".
std::string curve_name(const Case& one);

/// How far the Ŝ that a single case has learnt is from the true path.
std::optional<double> estimate_misalignment_db(const StudyResult& result);

/// The contents of summary.json.
std::string summary_json(const StudyResult& result);

}  // namespace antiphase::report
