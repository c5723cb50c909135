#pragma once

#include "adapt/filter_spec.hpp"
#include "compile/trace.hpp"
#include "processors/host_numbers.hpp"

namespace antiphase {

/// How a filter's step is called.
struct FilterInterface {
  /// The type of the references, outputs and errors that are passed.
  torch::Dtype signals = torch::kFloat64;
  /// Whether a third stage gives the outputs of a block one at a time, as a closed loop needs.
  bool previews = false;
  /// A factor on each reference. Empty for none.
  std::vector<double> reference_gains = {};
};

/// One run of an `AdaptiveFilter`, recorded as a graph whose stages are its calls for one block.
class TracedFilter {
 public:
  /// Counted back from the number of stages. `kPreview` exists only if the interface asks for it.
  enum Stage : std::int8_t { kPreview = -3, kProcess, kAdapt };

  /// The graph starts from the filter's first state, or from `saved`. Throws `Unsupported` if the
  /// step cannot be compiled safely.
  TracedFilter(const FilterSpec& spec, double step, torch::Dtype precision,
               const FilterInterface& interface, const Snapshot* saved = nullptr);

  /// The same from a filter that has heard noise and learnt nothing. Its first steps have a
  /// gradient however late Ŝ is, which makes `Trace::check` a real test.
  static TracedFilter after_noise(const FilterSpec& spec, torch::Dtype precision,
                                  const FilterInterface& interface);

  const compile::Trace& trace() const { return trace_; }
  const AdaptiveFilter& filter() const { return filter_; }

  /// The torch filter, in the state that a program of this graph has come to. It is only for
  /// reading, and lasts until the next call.
  const AdaptiveFilter& in_state_of(const compile::Program& program);

 private:
  TracedFilter(const FilterSpec& spec, AdaptiveFilter filter, const FilterInterface& interface);
  compile::Step as_step(const FilterSpec& spec, const FilterInterface& interface);

  AdaptiveFilter filter_;
  HostNumbers numbers_;
  compile::Trace trace_;
};

}  // namespace antiphase
