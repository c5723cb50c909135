#include "io/fis.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace antiphase::io {
namespace {

std::string input_section(const FuzzySystem& system, size_t index) {
  const FuzzyInput& input = system.inputs[index];
  std::string text =
      fmt::format("\n[Input{}]\nName='{}'\nRange=[{}]\nNumMFs={}\n", index + 1, input.name,
                  fmt::join(input.range(), " "), input.memberships.size());
  for (size_t i = 0; i < input.memberships.size(); ++i) {
    const auto [centre, width, slope] = input.memberships[i];
    text += fmt::format("MF{0}='mf{0}':", i + 1);
    text += system.shape == MembershipShape::kBell
                ? fmt::format("'gbellmf',[{} {} {}]\n", std::abs(width), slope, centre)
                : fmt::format("'gaussmf',[{} {}]\n", std::abs(width), centre);
  }
  return text;
}

std::string output_section(const FuzzySystem& system, Index output) {
  std::string rules;
  double reach = 0;  // no rule's output passes this within the inputs' ranges
  for (Index rule = 0; rule < system.rules(); ++rule) {
    const std::vector<double> coefficients = system.coefficients(rule, output);
    rules +=
        fmt::format("MF{0}='rule{0}':'linear',[{1}]\n", rule + 1, fmt::join(coefficients, " "));
    double largest = std::abs(coefficients.back());
    for (size_t i = 0; i < system.inputs.size(); ++i) {
      const auto [low, high] = system.inputs[i].range();
      largest += std::abs(coefficients[i]) * std::max(-low, high);
    }
    reach = std::max(reach, largest);
  }
  return fmt::format("\n[Output{0}]\nName='{1}'\nRange=[-{2} {2}]\nNumMFs={3}\n{4}", output + 1,
                     system.outputs[output], reach > 0 ? reach : 1, system.rules(), rules);
}

}  // namespace

std::string format_fis(const FuzzySystem& system) {
  std::string text = fmt::format(
      "[System]\nName='anfis'\nType='sugeno'\nVersion=2.0\nNumInputs={}\nNumOutputs={}\nNumRules={}"
      "\n"
      "AndMethod='prod'\nOrMethod='max'\nImpMethod='prod'\nAggMethod='sum'\nDefuzzMethod='wtaver'"
      "\n",
      system.inputs.size(), system.outputs.size(), system.rules());
  for (size_t input = 0; input < system.inputs.size(); ++input)
    text += input_section(system, input);
  for (Index output = 0; output < std::ssize(system.outputs); ++output)
    text += output_section(system, output);
  text += "\n[Rules]\n";
  for (Index rule = 0; rule < system.rules(); ++rule) {
    std::vector<Index> premise = system.premise(rule);
    for (Index& membership : premise) ++membership;
    text += fmt::format("{}, {} (1) : 1\n", fmt::join(premise, " "),
                        fmt::join(std::vector(system.outputs.size(), rule + 1), " "));
  }
  return text;
}

}  // namespace antiphase::io
