#pragma once

#include <c10/core/Device.h>
#include <functional>

namespace antiphase {

/// Gives a function that does `work` each time that it is called. On a GPU, the first call warms
/// up, the second records a CUDA graph, and the rest replay that. So `work` must run the same
/// operations each time, read nothing on the host, and keep its state at the same addresses.
std::function<void()> replayed(std::function<void()> work, c10::Device device);

}  // namespace antiphase
