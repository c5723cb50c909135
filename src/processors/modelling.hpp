#pragma once

#include "processors/implementation.hpp"

namespace antiphase {

/// One run of `inner`, wrapped so that its Ŝ is learnt as it goes. The wrapper adds the probe to
/// the outputs, and hands the controller each new estimate between chunks.
std::unique_ptr<Processor> with_online_modelling(const Implementation& inner, const Task& task,
                                                 double step);

}  // namespace antiphase
