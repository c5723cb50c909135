#pragma once

#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

struct OptionInfo {
  std::string name;
  /// "auto" stands for a value that the component works out.
  std::string default_value;
  std::string help;
};

/// What `list` and `--help` say of a model, loss, optimizer or noise.
struct ComponentInfo {
  std::string name;
  std::string help;
  std::vector<OptionInfo> options;
};

/// The name in "name:key=value,key=value", in lower case.
std::string component_name(std::string_view spec);

/// The parts of a list that is joined by "+". There are none in "none".
std::vector<std::string> component_specs(const std::string& list);

/// One component's options: those typed after its name, and the defaults of the rest.
/// Each getter refuses a value of the wrong kind or range.
class Options {
 public:
  static constexpr double kLargest = std::numeric_limits<float>::max();
  static constexpr double kSmallest = 1e-300;

  Options() = default;
  /// `spec` is "name" or "name:key=value,key=value".
  Options(const ComponentInfo& info, std::string_view spec);

  const std::string& text(const std::string& key) const { return values_.at(key); }
  bool is_auto(const std::string& key) const { return text(key) == "auto"; }
  double number(const std::string& key, double low = 0, double high = kLargest) const;
  /// A number from 0 to `high`, or `automatic` for "auto".
  double number_or(const std::string& key, double automatic, double high = kLargest) const {
    return is_auto(key) ? automatic : number(key, 0, high);
  }
  double positive(const std::string& key) const { return number(key, kSmallest); }
  Index integer(const std::string& key, Index low, Index high) const;
  bool flag(const std::string& key) const;
  std::string choice(const std::string& key, const std::vector<std::string>& choices) const;
  /// A list with slashes, such as "lags=0/1/4".
  std::vector<double> numbers(const std::string& key, double low = 0, double high = kLargest) const;
  std::vector<Index> integers(const std::string& key, Index low, Index high) const;

  /// The name with every option spelled out, so that a later default cannot change a stored run.
  std::string spec() const;

 private:
  std::string label(const std::string& key) const { return name_ + ":" + key; }
  std::vector<std::string> items(const std::string& key) const;

  std::string name_;
  std::map<std::string, std::string> values_;
};

/// A registry entry with the options chosen for it.
template <class Type>
struct Component {
  const Type* type = nullptr;
  Options options;

  const std::string& name() const { return type->info.name; }
  bool operator==(const Component& other) const { return options.spec() == other.options.spec(); }
};

}  // namespace antiphase
