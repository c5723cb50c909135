#pragma once

#include <memory>
#include <string>
#include "antiphase/adapt/filter_spec.hpp"
#include "antiphase/kernel/filter.hpp"

namespace antiphase {

/// Adam or AdamW.
bool is_adam(const FilterSpec& spec);

/// Whether it is plain gradient descent on an FIR filter, with no penalty but leakage.
bool is_plain_fxlms(const FilterSpec& spec);

/// Whether the kernel needs a `GradientFilter` for it.
bool needs_whole_gradient(const FilterSpec& spec);

/// What in `spec` the kernel does not cover, such as "the optimizer rmsprop". Empty if it covers
/// all. `direct` says that the plant is e = d − y.
std::string kernel_gap(const FilterSpec& spec, bool direct);

/// The kernel's form of an FIR filter that it covers. A frozen one never changes its weights.
template <class T>
std::unique_ptr<kernel::Filter<T>> make_kernel_filter(const FilterSpec& spec, double step,
                                                      bool frozen);

}  // namespace antiphase
