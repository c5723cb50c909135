#pragma once

#include "compile/c_source.hpp"
#include "simd/simd.hpp"

namespace antiphase::compile {

/// A graph as machine code, with the state of one run. Copying it gives another run, which goes on
/// from the same state.
class Program {
 public:
  /// `graph` has been through `simplify` and `choose_layouts`. Throws `Unsupported` if it cannot be
  /// compiled on this machine.
  explicit Program(std::shared_ptr<const Graph> graph);

  /// `input` and `output` have the types and sizes of the stage's own.
  void run(Index stage, const void* input, void* output) {
    stages_[stage](state_.data(), input, output);
  }

  /// The contents of a buffer that is kept between steps, in its tensor's order.
  std::vector<double> read(Index buffer) const;
  void write(Index buffer, const std::vector<double>& values);

 private:
  using Function = void (*)(void* state, const void* input, void* output);

  /// Where the buffer starts in the state, in values of its own type.
  Index start_of(Index buffer) const;

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const NativeSource> source_;
  std::vector<Function> stages_;
  kernel::Buffer<std::byte> state_;
};

}  // namespace antiphase::compile
