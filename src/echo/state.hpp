#pragma once

#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace antiphase::echo {

/// Saves or loads all that changes while a canceller runs, as one list of numbers. Each part has a
/// `visit(State&)` that names its fields once, for both directions.
class State {
 public:
  /// Appends to `saved`.
  static State saving(std::vector<double>& saved) { return {&saved, {}}; }
  /// Reads from `loaded`, which must be as long as what `saving` gives.
  static State loading(std::span<const double> loaded) { return {nullptr, loaded}; }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (add(fields), ...);
  }

 private:
  State(std::vector<double>* saved, std::span<const double> loaded)
      : saved_(saved), loaded_(loaded) {}

  template <class Field>
  void add(Field& field) {
    if constexpr (std::ranges::range<Field>) {
      for (auto& element : field) add(element);
    } else if constexpr (!std::is_arithmetic_v<Field>) {
      field.visit(*this);
    } else if (saved_ != nullptr) {
      saved_->push_back(static_cast<double>(field));
    } else {
      field = static_cast<Field>(loaded_.front());
      loaded_ = loaded_.subspan(1);
    }
  }

  std::vector<double>* saved_;
  std::span<const double> loaded_;
};

}  // namespace antiphase::echo
