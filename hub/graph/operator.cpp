#include "spate/hub/graph/operator.hpp"

#include <ranges>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::graph {
namespace {

const std::map<std::string_view, Operator>& all_operators() {
  static const auto all = [] {
    std::map<std::string_view, Operator> by_name;
    for (const auto& family : {arithmetic_operators(), shape_operators(), movement_operators(), product_operators(),
                               pooling_operators(), resize_operators(), reduction_operators()}) {
      for (const Operator& one : family) by_name.emplace(one.name, one);
    }
    return by_name;
  }();
  return all;
}

}  // namespace

const Value& Call::input(size_t index) const {
  if (!has(index)) fail("it lacks its input {}", index);
  return *inputs[index];
}

const Value& Call::floats(size_t index) const {
  if (input(index).is_integer()) fail("it isn't supported on integers");
  return input(index);
}

Values Call::all_inputs() const {
  Values all{input(0)};
  for (size_t i = 1; i < inputs.size(); ++i) all.push_back(input(i));
  return all;
}

Shape Call::integers(size_t index) const {
  if (!input(index).is_integer()) fail("its input {} holds floats, and must hold integers", index);
  return integers_of(input(index));
}

std::optional<Shape> Call::list(size_t index, std::string_view attribute) const {
  return has(index) ? integers(index) : node.list(attribute);
}

Value Call::prepare(std::string_view role, size_t index, const std::function<Value()>& make) const {
  if (has(index) && !node.inputs[index].constant) return make();
  const std::pair key{&node, role};
  if (const auto found = prepared.find(key); found != prepared.end()) return found->second;
  Value made = make();
  if (!made.is_known()) return made;
  // A constant of the graph is lasting already, and other threads may be reading it.
  if (!made.storage->lasting) made.storage->lasting = true;
  return prepared[key] = made;
}

const Operator* find_operator(std::string_view name) {
  const auto found = all_operators().find(name);
  return found == all_operators().end() ? nullptr : &found->second;
}

std::vector<std::string_view> operator_names() {
  auto names = all_operators() | std::views::keys | std::ranges::to<std::vector>();
  std::erase(names, kFormula);
  return names;
}

Values lower(const Call& call) {
  call.planner.work_on(call.node.subject());
  try {
    Values results = find_operator(call.node.operation)->lower(call);
    for (size_t i = results.size(); i < call.node.outputs.size(); ++i) {
      if (call.wants(i)) fail("its output {} isn't supported", i);
    }
    if (results.size() > call.node.outputs.size()) results.resize(call.node.outputs.size());
    return results;
  } catch (const Error& error) {
    fail("{}: {}", call.node.subject(), error.what());
  }
}

}  // namespace spate::hub::graph
