#pragma once

#include <functional>

#include "compile/recording.hpp"

namespace antiphase::compile {

/// Runs `work`, and adds to the tape every ATen operation that it makes on this thread: those of
/// the forward pass, of autograd and of an optimizer. If one cannot be compiled, `work` still runs
/// to its end, and this then throws `Unsupported`.
void record(Tape& tape, const std::function<void()>& work);

/// Whether this thread is in `record`. Code that has a way around ATen must then not take it.
bool is_recording();

}  // namespace antiphase::compile
