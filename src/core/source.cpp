#include "core/source.hpp"

#include <memory>
#include <utility>

namespace antiphase {

Source source_of(std::string name, Signal signal, double rate) {
  const auto shared = std::make_shared<const Signal>(std::move(signal));
  return {std::move(name), shared->frames, shared->channels, rate, [shared](Index) -> Stream {
            return [shared, position = Index{0}](Index count) mutable {
              return shared->slice(std::exchange(position, position + count), count);
            };
          }};
}

Source select_channels(Source source, const std::vector<Index>& channels) {
  source.channels = std::ssize(channels);
  source.open = [open = std::move(source.open), channels](Index trial) -> Stream {
    return [read = open(trial), channels](Index count) { return read(count).select(channels); };
  };
  return source;
}

}  // namespace antiphase
