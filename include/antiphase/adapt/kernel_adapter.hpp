#pragma once

#include <memory>
#include <string>

#include "antiphase/adapt/filter_spec.hpp"
#include "antiphase/kernel/filter.hpp"

namespace antiphase {

/// What in `spec` the kernel does not cover, such as "the optimizer adam". Empty if it covers all.
std::string kernel_gap(const FilterSpec& spec);

/// Whether it is plain gradient descent on the squared loss, with no penalty but leakage.
bool is_plain_fxlms(const FilterSpec& spec);

/// The kernel's form of a filter that it covers. A frozen one never changes its weights.
template <class T>
std::unique_ptr<kernel::Filter<T>> make_kernel_filter(const FilterSpec& spec, double step,
                                                      bool frozen);

}  // namespace antiphase
