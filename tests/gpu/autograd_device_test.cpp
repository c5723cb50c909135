#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <fmt/ranges.h>
#include <torch/library.h>
#include "adapt/autograd_adapter.hpp"
#include "core/subbands.hpp"
#include "plant/torch_plant.hpp"
#include "processors/gpu.hpp"
#include "support/components.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

// LibTorch has the shapes of some operations only in Python. Here the CPU works them out.
void shapes_from_the_cpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const at::AutoDispatchBelowADInplaceOrView plain;
  const c10::FunctionSchema& schema = operation.schema();
  std::vector<c10::IValue> written;
  for (size_t i = 0; c10::IValue& value : std::span(*stack).last(schema.arguments().size())) {
    if (schema.arguments()[i++].alias_info() != nullptr) written.push_back(value);
    if (!value.isTensor() || !value.toTensor().defined()) continue;
    const torch::Tensor tensor = value.toTensor();
    TORCH_CHECK(tensor.is_meta() || tensor.dim() == 0, "a tensor was left on the host");
    value = torch::ones(tensor.sizes(), tensor.scalar_type());
  }
  operation.callBoxed(stack);
  for (size_t i = 0; c10::IValue& value : std::span(*stack).last(schema.returns().size())) {
    const torch::Tensor result = value.toTensor();
    value = written.empty() ? c10::IValue(result.to(torch::kMeta)) : written[i];
    value.toTensor().resize_(result.sizes());
    ++i;
  }
}

// Those whose results depend on values stay missing: on a GPU they would wait for the device.
void add_missing_shapes(torch::Library& library) {
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    const auto operation = c10::Dispatcher::singleton().findSchema(name);
    if (!name.name.starts_with("aten::") || !operation ||
        operation->hasTag(at::Tag::data_dependent_output) ||
        operation->hasTag(at::Tag::dynamic_output_shape))
      continue;
    using enum c10::DispatchKey;
    const auto has = [&](c10::DispatchKey key) { return operation->hasKernelForDispatchKey(key); };
    if (has(CPU) &&
        std::ranges::none_of(std::array{Meta, CompositeImplicitAutograd, CompositeExplicitAutograd,
                                        CompositeExplicitAutogradNonFunctional},
                             has))
      library.impl(c10::toString(name).c_str(),
                   torch::CppFunction::makeFromBoxedFunction<&shapes_from_the_cpu>());
  }
}

// The meta device holds no values, so a read on the host throws.
TEST(AutogradDevice, EveryComponentStepsOnTheMetaDevice) {
  torch::Library library(torch::Library::IMPL, "aten", c10::DispatchKey::Meta, __FILE__, __LINE__);
  add_missing_shapes(library);
  const torch::TensorOptions meta = torch::device(torch::kMeta).dtype(torch::kFloat32);
  EXPECT_ANY_THROW(torch::ones({1}, meta).item<float>());

  for (const auto& [job, settings] : runs_of_every_component()) {
    const Case one = cases_of(job, settings)[0];
    const FilterSpec& spec = one.setup->filter;
    const bool bands = spec.model.type->in_subbands;
    const Index runs = bands ? 2 * Subbands::for_rate(spec.rate).bins() : 2, parts = bands ? 2 : 1;
    const bool one_step = bands || spec.optimizer.type->sets_its_own_rate;
    EXPECT_NO_THROW({
      AdaptiveFilter filter =
          make_adaptive_filter(spec, std::array{1e-4, one_step ? 1e-4 : 2e-4}, meta);
      std::optional<TorchPlant> plant = TorchPlant::of(one.setup->scene, meta);
      for (int block = 0; block < 2; ++block) {
        const torch::Tensor output =
            filter.process(torch::zeros({runs, spec.block, parts * spec.references}, meta));
        const torch::Tensor disturbance =
            torch::zeros({runs, spec.block, parts * spec.mics()}, meta);
        filter.adapt(plant && !bands ? plant->respond(output, disturbance) : disturbance);
      }
    }) << fmt::format("{}", fmt::join(settings, " "));
  }
}

// What a CUDA graph would hold of one chunk: its operations with their scalars and shapes, and the
// memory that each argument is in.
struct Trace {
  std::vector<std::string> steps;
  std::vector<c10::Storage> memory;

  void add(const c10::IValue& value) {
    if (value.isList()) {
      for (const c10::IValue& item : value.toListRef()) add(item);
    } else if (!value.isTensor()) {
      steps.back() += c10::str(" ", value);
    } else if (const torch::Tensor& tensor = value.toTensor(); tensor.defined()) {
      const bool number = tensor.unsafeGetTensorImpl()->is_wrapped_number();
      steps.back() +=
          number ? fmt::format(" {}", tensor.item<double>())
                 : c10::str(" ", tensor.sizes(), tensor.strides(), tensor.storage_offset());
      if (tensor.has_storage()) memory.push_back(tensor.storage());
    }
  }

  static Trace of(Simulation& simulation) {
    static Trace trace;
    const auto record = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
      const at::DisableRecordFunctionGuard unrecorded;
      trace.steps.emplace_back(call.name());
      for (const c10::IValue& value : call.inputs()) trace.add(value);
      return nullptr;
    };
    const auto handle = at::addThreadLocalCallback(
        at::RecordFunctionCallback(record).needsInputs(true).scopes({at::RecordScope::FUNCTION}));
    simulation.advance();
    at::removeCallback(handle);
    return std::exchange(trace, {});
  }
};

// A replay of one chunk is the next if they run the same steps, and if all memory that they share
// has the same place in both. Adam shows that this can fail.
testing::AssertionResult replays_exactly(const Case& one) {
  auto setup = *one.setup;
  setup.filter.chunk_length = 4 * setup.filter.block;
  setup.backend.torch_plant = true;
  Simulation simulation(setup, {{0, one.step()}});
  simulation.advance();
  const Trace first = Trace::of(simulation), second = Trace::of(simulation);
  if (const auto [a, b] = std::ranges::mismatch(first.steps, second.steps);
      a != first.steps.end() || b != second.steps.end())
    return testing::AssertionFailure()
           << "The steps differ from " << (a == first.steps.end() ? *b : *a);
  std::set<const void*> seen;
  for (const c10::Storage& storage : first.memory) seen.insert(storage.unsafeGetStorageImpl());
  for (size_t i = 0; i < second.memory.size(); ++i) {
    if (seen.contains(second.memory[i].unsafeGetStorageImpl()) &&
        !second.memory[i].is_alias_of(first.memory[i]))
      return testing::AssertionFailure() << "State has moved, at argument " << i;
  }
  return testing::AssertionSuccess();
}

TEST(AutogradDevice, EveryStepThatIsReplayedAsAGraphRepeatsExactly) {
  for (const auto& [job, settings] : runs_of_every_component()) {
    const Case one = cases_of(job, settings)[0];
    const FilterSpec& spec = one.setup->filter;
    if (!spec.optimizer.type->repeats || spec.schedule || spec.model.type->in_subbands ||
        !one.setup->scene.returns.empty())
      continue;
    EXPECT_TRUE(replays_exactly(one)) << fmt::format("{}", fmt::join(settings, " "));
  }
  EXPECT_FALSE(replays_exactly(cases_of(
      "anc", {"optimizer=adam", "engine=autograd", "device=cpu", "step=1e-4", "seconds=0.1"})[0]));
}

TEST(AutogradDevice, ThePlantAsTorchOperationsMatchesThePlantOfStages) {
  for (const auto& [job, settings] : runs_of_every_component()) {
    const Case one = cases_of(job, settings)[0];
    auto setup = *one.setup;
    // Over so few frames, Newton's equations are singular, and magnify any rounding.
    if (setup.filter.model.type->in_subbands || setup.filter.optimizer.type->holds_curvature)
      continue;
    setup.filter.chunk_length = 4 * setup.filter.block;
    setup.scene.frames = std::min<Index>(setup.scene.frames, 200);
    Backend backend = kAutograd64;
    backend.torch_plant = true;
    EXPECT_LT(relative_error(solve(setup, one.step(), backend).error.values,
                             solve(setup, one.step(), kAutograd64).error.values),
              1e-9)
        << fmt::format("{}", fmt::join(settings, " "));
  }
}

TEST(AutogradDevice, EveryComponentMatchesTheCpuOnTheGpu) {
  if (!find_gpu()) GTEST_SKIP() << "No GPU.";
  for (const auto& [job, settings] : runs_of_every_component()) {
    const Case one = cases_of(job, settings)[0];
    auto setup = *one.setup;
    // Enough chunks to warm up, record and replay, and a short one.
    setup.filter.chunk_length =
        4 * (setup.filter.model.type->in_subbands ? Subbands::for_rate(setup.filter.rate).hop
                                                  : setup.filter.block);
    setup.scene.frames =
        std::min(setup.scene.frames, std::max<Index>(100, 22 * setup.filter.block));
    const Signal expected = solve(setup, one.step(), kAutograd64).error;
    for (const bool float64 : {true, false}) {
      EXPECT_LT(relative_error(
                    solve(setup, one.step(), {Engine::kAutograd, float64, "cuda"}).error.values,
                    expected.values),
                float64 ? 1e-8 : 1e-4)
          << fmt::format("{}", fmt::join(settings, " "));
    }
  }
}

}  // namespace

}  // namespace antiphase::test
