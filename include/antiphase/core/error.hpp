#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace antiphase {

/// Bad usage or input. The message names the file or setting, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace antiphase
