#include "mat_tree.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase::io {
namespace {

using Kind = MatNode::Kind;

// A node with its full name, and the way to it from the root.
struct Place {
  std::string name;
  std::vector<const MatNode*> nodes;

  const MatNode& node() const { return *nodes.back(); }
};

bool is_container(const MatNode& node) {
  return node.kind == Kind::kStruct || node.kind == Kind::kStructArray || node.kind == Kind::kCell;
}

bool is_scalar(const MatNode& node) {
  return node.kind == Kind::kNumbers && std::ranges::count(node.shape, 1) == std::ssize(node.shape);
}

bool is_array(const MatNode& node) {
  return (node.kind == Kind::kNumbers || node.kind == Kind::kComplex) && !is_scalar(node) &&
         std::ranges::count(node.shape, 0) == 0;
}

bool is_rate(const MatNode& node) {
  static const std::set<std::string> names{"fs",    "rate",       "sr",
                                           "srate", "samplerate", "samplingrate"};
  std::string key = lower(node.name);
  std::erase(key, '_');
  return is_scalar(node) && names.contains(key);
}

bool is_uncertainty(const MatNode& node) {
  return is_scalar(node) && lower(node.name) == "uncertainty";
}

// One subscript for an element of a vector, and otherwise one for each axis.
std::string subscripts_of(Index element, const std::vector<Index>& shape) {
  if (std::ranges::count(shape, 1) + 1 >= std::ssize(shape)) return std::to_string(element + 1);
  std::vector<Index> subscripts;
  for (const Index length : shape) {
    subscripts.push_back(element % length + 1);
    element /= length;
  }
  return fmt::format("{}", fmt::join(subscripts, ","));
}

// The reverse, which as in MATLAB also takes one subscript for an element of a matrix.
std::optional<Index> element_at(std::string_view text, const MatNode& node) {
  const std::vector<std::string> subscripts = split(text, ',');
  const Index elements = node.kind == Kind::kStruct ? 1 : std::ssize(node.children);
  const std::vector<Index> shape = subscripts.size() == 1 ? std::vector{elements} : node.shape;
  if (elements == 0 || subscripts.size() != shape.size()) return std::nullopt;
  Index element = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const double at = parse_number(subscripts[axis]).value_or(0);
    if (at != std::floor(at) || at < 1 || at > static_cast<double>(shape[axis]))
      return std::nullopt;
    element = element * shape[axis] + static_cast<Index>(at) - 1;
  }
  return element;
}

Place child_of(Place place, Index index) {
  const MatNode& parent = place.node();
  place.nodes.push_back(&parent.children.at(index));
  if (parent.kind == Kind::kStruct) {
    place.name += (place.name.empty() ? "" : ".") + place.node().name;
  } else {
    const std::string subscripts = subscripts_of(index, parent.shape);
    place.name += parent.kind == Kind::kCell ? "{" + subscripts + "}" : "(" + subscripts + ")";
  }
  return place;
}

void collect_leaves(const Place& place, std::vector<Place>& leaves) {
  if (!is_container(place.node())) leaves.push_back(place);
  for (Index i = 0; i < std::ssize(place.node().children); ++i)
    collect_leaves(child_of(place, i), leaves);
}

std::vector<Place> leaves_in(const Place& place) {
  std::vector<Place> leaves;
  collect_leaves(place, leaves);
  return leaves;
}

// Names with their shapes for a message. Arrays come first, since one of them is likely wanted.
std::string listed(std::vector<Place> places) {
  constexpr size_t kMostListed = 12;
  std::ranges::stable_partition(places, [](const Place& place) { return is_array(place.node()); });
  std::vector<std::string> items;
  for (const Place& place : places | std::views::take(kMostListed))
    items.push_back(fmt::format("{} ({})", place.name, fmt::join(place.node().shape, "x")));
  if (places.size() > kMostListed)
    items.push_back(fmt::format("and {} more", places.size() - kMostListed));
  return items.empty() ? "nothing" : fmt::format("{}", fmt::join(items, ", "));
}

// Takes the first field name or subscripts off `rest`, and follows them from `place`.
std::optional<Place> step_into(const Place& place, std::string_view& rest) {
  const MatNode& node = place.node();
  if (rest.starts_with('(') || rest.starts_with('{')) {
    const size_t end = rest.find_first_of(")}");
    if (end == std::string_view::npos || !is_container(node)) return std::nullopt;
    const std::optional<Index> element = element_at(rest.substr(1, end - 1), node);
    rest.remove_prefix(end + 1);
    if (!element) return std::nullopt;
    return node.kind == Kind::kStruct ? place : child_of(place, *element);
  }
  if (rest.starts_with('.')) rest.remove_prefix(1);
  // Programs other than MATLAB can put any character into a name.
  auto field = std::ranges::find(node.children, rest, &MatNode::name);
  if (field == node.children.end())
    field =
        std::ranges::find(node.children, rest.substr(0, rest.find_first_of(".({")), &MatNode::name);
  if (node.kind != Kind::kStruct || field == node.children.end()) return std::nullopt;
  rest.remove_prefix(field->name.size());
  return child_of(place, field - node.children.begin());
}

Place follow(const std::string& file, const MatNode& root, const std::string& wanted) {
  Place place{"", {&root}};
  // The name of a file's only struct may be left out.
  if (std::string_view rest = wanted; root.children.size() == 1 &&
                                      root.children[0].kind == Kind::kStruct &&
                                      !step_into(place, rest))
    place = child_of(place, 0);
  for (std::string_view rest = wanted; !rest.empty();) {
    const std::optional<Place> next = step_into(place, rest);
    if (!next)
      refuse("{} has no variable '{}'. Name one of: {}.", file, wanted, listed(leaves_in(place)));
    place = *next;
  }
  return place;
}

// An array that is a direct member wins over those in structs and cells, and any array over a
// scalar, which may be a path of one tap.
Place only_array_in(const std::string& file, const Place& container) {
  const std::vector<Place> leaves = leaves_in(container);
  const std::initializer_list<std::function<bool(const Place&)>> rules{
      [&](const Place& leaf) {
        return is_array(leaf.node()) && leaf.nodes.size() == container.nodes.size() + 1;
      },
      [](const Place& leaf) { return is_array(leaf.node()); },
      [](const Place& leaf) { return !is_rate(leaf.node()) && !is_uncertainty(leaf.node()); },
      [](const Place&) { return true; }};
  for (const auto& rule : rules) {
    if (std::ranges::count_if(leaves, rule) == 1) return *std::ranges::find_if(leaves, rule);
  }
  refuse("{0} holds several variables: {1}. Name the one to read, as in '{0}:NAME'.", file,
         listed(leaves));
}

// A scalar beside the array describes it, or else the one in the nearest struct around it.
std::optional<double> nearest_scalar(const Place& place, bool (*matches)(const MatNode&)) {
  for (const MatNode* scope : std::views::reverse(place.nodes)) {
    const auto found = std::ranges::find_if(scope->children, matches);
    if (found != scope->children.end()) return found->read(1)[0];
  }
  return std::nullopt;
}

}  // namespace

MatVariable read_variable(const std::string& file, const MatNode& root, const std::string& wanted) {
  Place place = follow(file, root, wanted);
  if (is_container(place.node())) place = only_array_in(file, place);
  const MatNode& node = place.node();
  const std::string label = file + ":" + place.name;
  if (node.kind == Kind::kComplex) refuse("{} holds complex numbers. Save real samples.", label);
  if (node.kind != Kind::kNumbers)
    refuse("{} is text, sparse or an object. Save it as a plain numeric array.", label);

  MatVariable result{from_column_major({node.shape, node.read(checked_size(label, node.shape))})};
  result.rate = nearest_scalar(place, is_rate).value_or(0);
  if (!std::isfinite(result.rate) || result.rate < 0)
    refuse("{} states the rate {}. Mend or remove that variable.", file, result.rate);
  const std::optional<double> share = nearest_scalar(place, is_uncertainty);
  if (share && std::isfinite(*share) && *share >= 0) result.uncertainty = share;
  return result;
}

std::vector<std::string> leaf_names(const MatNode& root) {
  std::vector<std::string> names;
  for (const Place& leaf : leaves_in({"", {&root}})) names.push_back(leaf.name);
  return names;
}

}  // namespace antiphase::io
