#include "spate/hub/graph/plan.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub::graph {
namespace {

void check_input_shape(const Input& input, const Shape& shape) {
  const auto suits = [](int64_t declared, int64_t size) { return declared < 0 || declared == size; };
  if (input.shape && !std::ranges::equal(*input.shape, shape, suits))
    fail("the input {} has the shape {}, and must have {}", excerpt(input.name), shape, *input.shape);
}

Value input_value(const Input& input, const Array& given) {
  check_input_shape(input, given.shape);
  if (input.is_integer) return Value::of(given.shape, given.integers);
  return input.steers ? Value::of(given.shape, given.floats)
                      : Value::fresh(given.shape, row_major_order(given.shape.size()));
}

/// Gives the input in f16, and makes its own storage f32.
Value narrowed(Planner& planner, const Value& input) {
  input.storage->element = Element::Single;
  Value y = Value::fresh(input.shape, input.order());
  planner.add({y, input}, [=](const Launch& launch, const Placement& at) {
    kernels::narrow_elements(launch, BufferOf<float>(at[input]), at[y]);
  });
  return y;
}

struct Lifetime {
  std::shared_ptr<Storage> storage;
  size_t first = 0;  ///< In steps.
  size_t last = 0;
};

/// In the order of their first use. The inputs live throughout, so that a run can be repeated.
std::vector<Lifetime> lifetimes_of(const Plan& plan) {
  std::vector<Lifetime> lifetimes;
  std::map<const Storage*, size_t> indices;
  const auto use = [&](const Value& value, size_t first, size_t last) {
    const auto [entry, is_new] = indices.emplace(value.storage.get(), lifetimes.size());
    if (is_new) lifetimes.emplace_back(value.storage, first);
    lifetimes[entry->second].last = std::max(lifetimes[entry->second].last, last);
  };
  const size_t end = plan.steps.size();
  for (const Value& input : plan.inputs) {
    if (!input.is_known()) use(input, 0, end);
  }
  for (size_t i = 0; i < end; ++i) {
    for (const Value& value : plan.steps[i].uses) use(value, i, i);
  }
  for (const Value& output : plan.outputs) {
    if (!output.is_known()) use(output, end, end);
  }
  return lifetimes;
}

/// From the largest down, each storage takes the first slot that is free for all its life.
void plan_memory(Plan& plan) {
  std::vector<Lifetime> lifetimes = lifetimes_of(plan);
  std::ranges::stable_sort(lifetimes, std::greater{}, [&](const Lifetime& one) { return plan.bytes_of(*one.storage); });
  std::vector<std::vector<const Lifetime*>> taken;
  for (const Lifetime& lifetime : lifetimes) {
    if (lifetime.storage->count == 0) continue;
    if (lifetime.storage->known) {
      plan.constants.push_back(lifetime.storage);
      continue;
    }
    const auto overlaps = [&](const Lifetime* other) {
      return other->first <= lifetime.last && lifetime.first <= other->last;
    };
    size_t slot = 0;
    while (slot < taken.size() && std::ranges::any_of(taken[slot], overlaps)) ++slot;
    if (slot == taken.size()) {
      taken.emplace_back();
      plan.slots.emplace_back(plan.bytes_of(*lifetime.storage));
    }
    taken[slot].push_back(&lifetime);
    plan.slots[slot].tenants.push_back(lifetime.storage);
  }
}

void lower_graph(Plan& plan, const Graph& graph, std::span<const Array> given, Prepared& prepared) {
  if (given.size() != graph.inputs.size()) fail("it takes {} inputs, not {}", graph.inputs.size(), given.size());
  const bool converts = plan.precision != Scalar::F32;
  Planner planner(plan.precision);
  std::map<std::string, Value> values;
  const auto value_of = [&](const Source& source) {
    return source.name.empty() ? source.constant : std::optional(values.at(source.name));
  };

  planner.work_on("an input");
  for (size_t i = 0; i < given.size(); ++i) {
    const Value& input = plan.inputs.emplace_back(input_value(graph.inputs[i], given[i]));
    values[graph.inputs[i].name] = converts && !input.is_known() ? narrowed(planner, input) : input;
  }
  for (const Node& node : graph.nodes) {
    Call call{planner, node, graph.opset, {}, prepared};
    for (const Source& source : node.inputs) call.inputs.push_back(value_of(source));
    const Values results = lower(call);
    for (size_t i = 0; i < results.size(); ++i) values[node.outputs[i]] = results[i];
  }
  planner.work_on("an output");
  for (const Source& source : graph.outputs) {
    Value output = *value_of(source);
    if (!output.is_known() && output.count() > 0) output = planner.row_major(output);
    plan.outputs.push_back(output.is_known() || output.is_integer() || output.count() == 0 ? output
                                                                                           : planner.single(output));
  }
  plan.steps = planner.take_steps();
}

}  // namespace

Plan::Plan(const Graph& graph, std::span<const Array> given, Scalar in_precision, Prepared& prepared)
    : precision(in_precision) {
  try {
    lower_graph(*this, graph, given, prepared);
  } catch (const Error& error) {
    fail("{} can't be run: {}", graph.origin, error.what());
  }
  plan_memory(*this);
}

uint64_t Plan::bytes_of(const Storage& storage) const {
  return storage.count * spate::bytes_of(storage.element == Element::Float ? precision : Scalar::F32);
}

}  // namespace spate::hub::graph
