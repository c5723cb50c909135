#include "compile/trace.hpp"

#include <ATen/CPUGeneratorImpl.h>

#include "compile/passes.hpp"
#include "compile/recorder.hpp"
#include "compile/steady_step.hpp"

namespace antiphase::compile {
namespace {

// The first step may make state, three more must repeat, and the last has another learning rate.
constexpr Index kRecordedSteps = 5;
// More statements than this would take the C compiler many seconds.
constexpr Index kMostOperations = 4000;

void mark(Tape& tape, const torch::Tensor& tensor, Buffer::Role role, std::string_view name) {
  const Index index = tape.buffer_of(tensor);
  Buffer& buffer = tape.steps.back().graph.buffers[index];
  buffer.role = role;
  buffer.name = name;
}

// The stage works on a copy of its input, which a later stage may still use.
torch::Tensor record_stage(Tape& tape, const Step& step, const Step::Stage& stage,
                           const torch::Tensor& input) {
  tape.begin_stage();
  mark(tape, input, Buffer::Role::kInput, stage.input_name);
  std::vector<torch::Tensor> mirrors;
  torch::Tensor output;
  record(tape, [&] {
    if (&stage == &step.stages.back()) mirrors = step.mirrors();
    const torch::Tensor result = stage.run(input.clone());
    if (result.defined())
      output = torch::empty(result.sizes(), step.interface).copy_(result.detach());
  });
  for (const torch::Tensor& mirror : mirrors)
    tape.steps.back().mirrors.push_back(tape.buffer_of(mirror));
  if (output.defined()) mark(tape, output, Buffer::Role::kOutput, stage.output_name);
  return output;
}

}  // namespace

torch::Tensor noise(torch::IntArrayRef shape, const std::vector<double>& levels, Index seed) {
  return torch::randn(shape, at::detail::createCPUGenerator(seed), torch::kFloat64) *
         torch::tensor(levels, torch::kFloat64);
}

Trace::Trace(const Step& step) {
  Tape tape;
  Index seed = 0;
  for (Index round = 1; round <= kRecordedSteps; ++round) {
    if (round == kRecordedSteps) step.change_rate();
    tape.begin_step();
    for (const Step::Stage& stage : step.stages) {
      const torch::Tensor input = noise(stage.shape, stage.levels, ++seed).to(step.interface);
      const torch::Tensor output = record_stage(tape, step, stage, input);
      if (round < kRecordedSteps) calls_.push_back({&stage - step.stages.data(), input, output});
    }
    operations_ = std::ssize(tape.steps.back().graph.statements);
    if (operations_ > kMostOperations) throw Unsupported("one step has thousands of operations");
  }

  step.change_rate();
  graph_ = std::make_shared<Graph>(steady_step(tape, step.rate_is_fixed));
  for (Index buffer = 0; buffer < std::ssize(graph_->buffers); ++buffer) {
    if (graph_->buffers[buffer].role > Buffer::Role::kConstant)
      homes_[buffer] = tape.steps.back().origins[buffer].memory;
  }
  simplify(*graph_);
  choose_layouts(*graph_);
}

Buffer* Trace::buffer_of(const torch::Tensor& tensor) const {
  for (const auto& [buffer, memory] : homes_) {
    if (tensor.defined() && memory.address() == Memory::of(tensor).address())
      return &graph_->buffers[buffer];
  }
  return nullptr;
}

// This catches a first step that is unlike the rest, and work that is done around ATen. The bound
// is loose because Adam turns the rounding of a gradient near zero into a whole step.
void Trace::check(Program program) const {
  constexpr double kTolerance = 0.05;
  double difference = 0, size = 0;
  for (const auto& [stage, input, expected] : calls_) {
    const torch::Tensor output = expected.defined() ? torch::empty_like(expected) : torch::Tensor();
    program.run(stage, input.const_data_ptr(), output.defined() ? output.data_ptr() : nullptr);
    if (!output.defined()) continue;
    difference += (output - expected).norm().item<double>();
    size += expected.norm().item<double>();
  }
  if (std::isfinite(size) && !(difference <= kTolerance * size))
    throw Unsupported("its first steps, compiled, differ from those of the torch code");
}

void Trace::store(const Program& program) const {
  for (const auto& [buffer, memory] : homes_)
    memory.flat().copy_(torch::tensor(program.read(buffer), torch::kFloat64));
}

}  // namespace antiphase::compile
