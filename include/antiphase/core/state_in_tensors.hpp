#pragma once

namespace antiphase {

/// A promise that lets a controller, a loss or an optimizer be compiled: make it a second base
/// class. It says that everything which changes from step to step is in tensors that are updated in
/// place, with no counter, flag or other value on the host.
///
/// A compiled step repeats the operations of a few recorded steps. A counter that first acts after
/// a thousand steps cannot be seen in those, so a class that makes no promise runs eagerly.
struct StateInTensors {};

/// Whether an object of a polymorphic class makes that promise.
template <class Object>
bool keeps_state_in_tensors(const Object& object) {
  return dynamic_cast<const StateInTensors*>(&object) != nullptr;
}

}  // namespace antiphase
