#pragma once

#include "report/plot.hpp"
#include "study/study.hpp"

namespace antiphase::report {

/// A signal of a run on audio, under the name that the report gives it.
struct Heard {
  std::string label;
  Stream read;
};

/// A spectrogram of the first channel of each signal. They share the first one's scale.
std::vector<Plot> spectrograms(const std::vector<Heard>& signals, Index frames, double rate);

/// The delay that the echo canceller followed.
Plot delay_plot(const Signal& echo_timing);

/// Players for the mixture and both outputs, for a page in `folder`.
std::string players_html(const Case& one, const io::Path& folder);

}  // namespace antiphase::report
