#include "antiphase/core/snapshot.hpp"

namespace antiphase {
namespace {

// Under a prefix, an optimizer's archive is kept as an array of its bytes.
constexpr const char* kArchive = "archive";

NamedArrays without_prefix(const NamedArrays& arrays, const std::string& prefix) {
  NamedArrays found;
  for (auto entry = arrays.lower_bound(prefix);
       entry != arrays.end() && entry->first.starts_with(prefix); ++entry)
    found[entry->first.substr(prefix.size())] = entry->second;
  return found;
}

}  // namespace

void Snapshot::add(const std::string& prefix, Snapshot other) {
  if (prefix.empty())
    optimizer = std::move(other.optimizer);
  else if (!other.optimizer.empty())
    other.learnt[kArchive] = {{std::ssize(other.optimizer)},
                              {other.optimizer.begin(), other.optimizer.end()}};
  for (auto& [name, array] : other.learnt) learnt[prefix + name] = std::move(array);
  for (auto& [name, array] : other.history) history[prefix + name] = std::move(array);
}

Snapshot Snapshot::part(const std::string& prefix) const {
  if (prefix.empty()) return *this;
  Snapshot found{without_prefix(learnt, prefix), without_prefix(history, prefix), {}};
  if (const auto archive = found.learnt.extract(kArchive))
    found.optimizer.assign(archive.mapped().values.begin(), archive.mapped().values.end());
  return found;
}

}  // namespace antiphase
