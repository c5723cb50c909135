#include "compile/program.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>

#include "compile/cache.hpp"

namespace antiphase::compile {
namespace {

template <class T>
T get(const std::byte* state, Index index) {
  T value;
  std::memcpy(&value, state + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void set(std::byte* state, Index index, T value) {
  std::memcpy(state + index * sizeof(T), &value, sizeof(T));
}

}  // namespace

Program::Program(std::shared_ptr<const Graph> graph)
    : graph_(std::move(graph)),
      source_(std::make_shared<const NativeSource>(write_native_source(*graph_))),
      state_(source_->bytes) {
  void* library = load_compiled(source_->text);
  for (Index stage = 0; stage < graph_->stages; ++stage)
    stages_.push_back(
        reinterpret_cast<Function>(dlsym(library, fmt::format("stage{}", stage).c_str())));
  for (const auto& [buffer, offset] : source_->offsets) {
    if (graph_->buffers[buffer].is_kept()) write(buffer, graph_->buffers[buffer].values);
  }
}

Index Program::start_of(Index buffer) const {
  const auto start = source_->start_offsets.find(buffer);
  return source_->offsets.at(buffer) / (graph_->buffers[buffer].type == Type::kFloat ? 4 : 8) +
         (start == source_->start_offsets.end() ? 0 : get<int>(&state_[start->second], 0));
}

std::vector<double> Program::read(Index buffer) const {
  const Buffer& layout = graph_->buffers[buffer];
  const Index start = start_of(buffer);
  std::vector<double> values(layout.size);
  for (Index i = 0; i < layout.size; ++i) {
    const Index place = start + layout.place(i);
    values[i] = layout.type == Type::kFloat ? get<float>(state_.data(), place)
                                            : get<double>(state_.data(), place);
  }
  return values;
}

void Program::write(Index buffer, const std::vector<double>& values) {
  const Buffer& layout = graph_->buffers[buffer];
  const Index start = start_of(buffer);
  for (Index i = 0; i < layout.size; ++i) {
    if (layout.type == Type::kFloat)
      set(state_.data(), start + layout.place(i), static_cast<float>(values[i]));
    else
      set(state_.data(), start + layout.place(i), values[i]);
  }
}

}  // namespace antiphase::compile
