#include "compile/recorder.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <torch/library.h>

#include "compile/operations.hpp"

namespace antiphase::compile {
namespace {

// A dispatch key below autograd and above the CPU's kernels, which is off unless a thread asks for
// it. PyTorch keeps it for fake tensors, which are never used together with this.
constexpr c10::DispatchKey kKey = c10::DispatchKey::Fake;

struct Session {
  Tape& tape;
  std::string failure = {};
};

thread_local Session* session = nullptr;

// Whether an operation has no kernel of its own, and is made of others.
bool is_composite(const c10::OperatorHandle& operation) {
  using enum c10::DispatchKey;
  return !operation.hasKernelForDispatchKey(CPU) &&
         std::ranges::any_of(
             std::array{CompositeImplicitAutograd, CompositeExplicitAutograd,
                        CompositeExplicitAutogradNonFunctional},
             [&](c10::DispatchKey key) { return operation.hasKernelForDispatchKey(key); });
}

// Whether it only makes a view, changes a shape or reserves memory.
bool moves_no_values(const c10::OperatorHandle& operation, std::string_view name) {
  const auto& results = operation.schema().returns();
  const c10::AliasInfo* alias = results.empty() ? nullptr : results[0].alias_info();
  return (alias != nullptr && !alias->isWrite()) || operation.hasTag(at::Tag::inplace_view) ||
         name == "empty" || name == "empty_strided";
}

void notice_tensors(Tape& tape, const c10::IValue& value) {
  if (value.isTensor() && value.toTensor().defined()) tape.notice(value.toTensor());
  if (!value.isTensorList()) return;
  for (const torch::Tensor& tensor : value.toTensorVector()) tape.notice(tensor);
}

void record_operation(const c10::OperatorHandle& operation, c10::DispatchKeySet keys,
                      torch::jit::Stack* stack) {
  const auto run = [&] {
    operation.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kKey),
                              stack);
  };
  if (session == nullptr || !session->failure.empty()) return run();
  const c10::FunctionSchema& schema = operation.schema();
  std::string_view name = schema.name();
  if (name.starts_with("aten::")) name.remove_prefix(6);
  // An operation in place is the same as its plain form, with its first argument for a result.
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  const Lowering* lowering = find_lowering(name);
  if (lowering == nullptr && is_composite(operation)) return run();

  const c10::impl::ExcludeDispatchKeyGuard unrecorded(kKey);
  const at::AutoDispatchBelowADInplaceOrView no_graph;
  if (lowering == nullptr) {
    if (operation.hasTag(at::Tag::data_dependent_output))
      session->failure = "it reads a tensor's value on the host, as item() does";
    else if (!moves_no_values(operation, name))
      session->failure = fmt::format("it uses the operation {}", name);
    return run();
  }
  const auto noting_failure = [&](const auto& work) {
    try {
      if (session->failure.empty()) work();
    } catch (const Unsupported& reason) {
      session->failure = reason.what();
    }
  };
  const std::vector arguments = torch::jit::last(*stack, schema.arguments().size()).vec();
  // A copy or a fill does not read its target, whose memory may be new and hold anything.
  const bool reads_first = name != "copy" && name != "fill" && name != "zero";
  noting_failure([&] {
    for (const c10::IValue& value : std::span(arguments).subspan(reads_first ? 0 : 1))
      notice_tensors(session->tape, value);
  });
  run();
  noting_failure([&] {
    Operation recorded(session->tape, schema, arguments,
                       torch::jit::peek(*stack, 0, schema.returns().size()).toTensor());
    (*lowering)(recorded);
  });
}

}  // namespace

void record(Tape& tape, const std::function<void()>& work) {
  static const torch::Library hook = [] {
    torch::Library library(torch::Library::IMPL, "_", kKey, __FILE__, __LINE__);
    library.fallback(torch::CppFunction::makeFromBoxedFunction<&record_operation>());
    return library;
  }();
  Session current{tape};
  {
    session = &current;
    const auto end = c10::make_scope_exit([] { session = nullptr; });
    const c10::impl::IncludeDispatchKeyGuard recording(kKey);
    work();
  }
  if (!current.failure.empty()) throw Unsupported(current.failure);
}

bool is_recording() { return session != nullptr; }

}  // namespace antiphase::compile
