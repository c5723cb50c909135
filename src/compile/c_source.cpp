#include "compile/c_source.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "compile/c_loops.hpp"
#include "compile/passes.hpp"

namespace antiphase::compile {
namespace {

using Role = Buffer::Role;

Index bytes_of(Type type) { return type == Type::kFloat ? 4 : 8; }
Index length_of(const Buffer& buffer) {
  return buffer.size + (buffer.role == Role::kDelayLine ? slack_of(buffer) : 0);
}
bool is_argument(const Buffer& buffer) {
  return buffer.role == Role::kInput || buffer.role == Role::kOutput;
}

// The buffers that need an array, in the order of their first use. A temporary needs none if one
// nest both makes and uses it.
std::vector<Index> stored_buffers(const Graph& graph, const std::vector<Nest>& nests) {
  std::vector<Index> order;
  std::map<Index, const Nest*> only_nest;
  for (const Nest& nest : nests) {
    for (const Statement& statement : nest) {
      for (const Access& access : statement.accesses) {
        const auto [entry, is_new] = only_nest.try_emplace(access.buffer, &nest);
        if (is_new) order.push_back(access.buffer);
        if (entry->second != &nest) entry->second = nullptr;
      }
    }
  }
  std::erase_if(order, [&](Index buffer) {
    return graph.buffers[buffer].role == Role::kTemporary && only_nest[buffer] != nullptr;
  });
  return order;
}

// Recent versions of glibc have vector forms of most functions, in libmvec. Once it is loaded, the
// compiled code can call those that this machine's copy has.
bool has_vector_form(const std::string& function, bool single, bool binary) {
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_GLOBAL);
  const std::string symbol =
      fmt::format("_ZGVbN{}{}_{}", single ? 4 : 2, binary ? "vv" : "v", function);
  return library != nullptr && dlsym(library, symbol.c_str()) != nullptr;
}

std::string declaration(const std::string& function) {
  const bool single = function.ends_with('f') && function != "erf";
  const bool binary =
      function.starts_with("pow") || function.starts_with("atan2") || function.starts_with("hypot");
  const char* type = c_type(single ? Type::kFloat : Type::kDouble);
  return fmt::format(
      "{}__attribute__((const)) {} {}({}{}{});\n",
      has_vector_form(function, single, binary) ? "#pragma omp declare simd notinbranch\n" : "",
      type, function, type, binary ? ", " : "", binary ? type : "");
}

std::string table(const std::string& name, const Buffer& buffer) {
  std::vector<double> values(buffer.size);
  for (Index i = 0; i < buffer.size; ++i) values[buffer.place(i)] = buffer.values[i];
  std::string text =
      fmt::format("static const {} {}[{}] = {{", c_type(buffer.type), name, buffer.size);
  for (Index i = 0; i < buffer.size; ++i) {
    const std::string number = c_literal(values[i], buffer.type);
    text += fmt::format("{}{},", i % 6 == 0 ? "\n  " : " ",
                        number[0] == '(' ? number.substr(1, number.size() - 2) : number);
  }
  return text + "\n};\n\n";
}

std::string_view usual_name(Role role) {
  if (role == Role::kDelayLine) return "delay_line";
  return role == Role::kConstant ? "table" : role == Role::kState ? "state" : "scratch";
}

}  // namespace

NativeSource write_native_source(const Graph& graph) {
  constexpr Index kCacheLine = 64;
  std::vector<Nest> nests = fuse(graph);
  std::ranges::for_each(nests, interleave);
  NativeSource source;
  Dialect dialect{std::vector<std::string>(graph.buffers.size()), true};
  std::string members;
  // The arrays are aligned by gaps, and the compiler is not told. It would gain no speed, and GCC
  // 15 can then write an aligned store to an odd offset when it vectorizes an outer loop.
  const auto add_member = [&](const char* type, const std::string& name, Index bytes) {
    const Index alignment = bytes < kCacheLine ? 8 : kCacheLine;
    const Index gap = round_up(source.bytes, alignment) - source.bytes;
    if (gap > 0) members += fmt::format("  char gap{}[{}];\n", source.bytes, gap);
    members += fmt::format("  {} {};\n", type, name);
    source.bytes += gap + bytes;
    return source.bytes - bytes;
  };
  for (const Index index : stored_buffers(graph, nests)) {
    const Buffer& buffer = graph.buffers[index];
    if (is_argument(buffer)) {
      dialect.arrays[index] = fmt::format("(({}*){})", c_type(buffer.type),
                                          buffer.role == Role::kInput ? "input" : "output");
      continue;
    }
    const std::string name = fmt::format("b{}", source.offsets.size());
    dialect.arrays[index] = "s->" + name;
    // Long arrays that are walked together must not fall into the same sets of the cache.
    const Index length = length_of(buffer) + (buffer.size < 256 ? 0 : 48);
    source.offsets[index] = add_member(c_type(buffer.type), fmt::format("{}[{}]", name, length),
                                       length * bytes_of(buffer.type));
    if (buffer.role == Role::kDelayLine)
      source.start_offsets[index] = add_member("int", name + "_start", sizeof(int));
  }
  source.bytes = round_up(source.bytes + 1, kCacheLine);

  const FunctionBodies bodies = write_loops(graph, nests, dialect);
  source.text = "#define INFINITY __builtin_inff()\n#define NAN __builtin_nanf(\"\")\n";
  for (const std::string& function : bodies.functions) source.text += declaration(function);
  source.text += fmt::format("typedef struct {{\n{}  char end;\n}} State;\n", members);
  for (size_t stage = 0; stage < bodies.stages.size(); ++stage) {
    source.text += fmt::format(
        "void stage{}(State* restrict s, const void* restrict input, void* restrict output) "
        "{{\n{}}}\n",
        stage, bodies.stages[stage]);
  }
  return source;
}

PortableSource write_portable_source(const Graph& graph) {
  const std::vector<Nest> nests = fuse(graph);
  PortableSource source;
  Dialect dialect{std::vector<std::string>(graph.buffers.size()), false};
  std::map<std::string_view, Index> counts;
  for (const Index index : stored_buffers(graph, nests)) {
    const Buffer& buffer = graph.buffers[index];
    const bool constant = buffer.role == Role::kConstant;
    if (is_argument(buffer)) dialect.arrays[index] = buffer.name;
    if (is_argument(buffer)) continue;
    const std::string_view kind = buffer.name.empty() ? usual_name(buffer.role) : buffer.name;
    const std::string name = fmt::format("{}{}", kind, ++counts[kind]);
    const Index length = length_of(buffer);
    dialect.arrays[index] = constant ? name : "s->" + name;
    const bool uniform =
        std::ranges::adjacent_find(buffer.values, std::not_equal_to()) == buffer.values.end();
    if (constant || !uniform) {
      source.tables += table(constant ? name : "first_" + name, buffer);
      source.table_bytes += buffer.size * bytes_of(buffer.type);
    }
    if (constant) continue;
    source.members += fmt::format("  {} {}[{}];\n", c_type(buffer.type), name, length);
    source.state_bytes += length * bytes_of(buffer.type);
    if (buffer.role == Role::kDelayLine) {
      source.members += fmt::format("  int {}_start;\n", name);
      source.state_bytes += 4;
      source.initialization += fmt::format("  s->{}_start = 0;\n", name);
    }
    if (buffer.is_kept()) {
      source.initialization += fmt::format(
          "  for (int i = 0; i < {}; ++i) s->{}[i] = {};\n", buffer.size, name,
          uniform ? c_literal(buffer.values[0], buffer.type) : fmt::format("first_{}[i]", name));
    }
  }
  FunctionBodies bodies = write_loops(graph, nests, dialect);
  source.stages = std::move(bodies.stages);
  source.multiplications = bodies.multiplications;
  source.function_calls = bodies.function_calls;
  return source;
}

}  // namespace antiphase::compile
