#include "spate/hub/graph/node.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub::graph {
namespace {

template <typename Number>
Number single_attribute(const ByName<std::vector<Number>>& attributes, std::string_view name, Number otherwise) {
  const auto found = attributes.find(name);
  if (found == attributes.end()) return otherwise;
  if (found->second.size() != 1) fail("its attribute {} has {} numbers, not one", name, found->second.size());
  return found->second.front();
}

}  // namespace

const Value* Node::constant_floats(size_t input) const {
  if (!has(input) || !inputs[input].constant || inputs[input].constant->is_integer()) return nullptr;
  return &*inputs[input].constant;
}

std::string Node::subject() const {
  return fmt::format("the {} that gives {}", operation == kFormula ? "function" : operation, excerpt(outputs.front()));
}

std::optional<Shape> Node::list(std::string_view name) const {
  const auto found = integers.find(name);
  return found == integers.end() ? std::nullopt : std::optional(found->second);
}

int64_t Node::integer(std::string_view name, int64_t otherwise) const {
  return single_attribute(integers, name, otherwise);
}

float Node::number(std::string_view name, float otherwise) const { return single_attribute(floats, name, otherwise); }

std::string Node::text(std::string_view name, std::string_view otherwise) const {
  const auto found = texts.find(name);
  return found == texts.end() ? std::string(otherwise) : found->second;
}

}  // namespace spate::hub::graph
