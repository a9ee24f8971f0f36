#include "spate/compiler/package/grid.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate {
namespace {

int64_t wrapped(uint64_t bits) { return static_cast<int64_t>(bits); }

int64_t apply(GridOp op, int64_t a, int64_t b) {
  const auto a_bits = static_cast<uint64_t>(a);
  const auto b_bits = static_cast<uint64_t>(b);
  const bool undefined_quotient = b == 0 || (a == INT64_MIN && b == -1);
  switch (op) {
    case GridOp::Add: return wrapped(a_bits + b_bits);
    case GridOp::Subtract: return wrapped(a_bits - b_bits);
    case GridOp::Multiply: return wrapped(a_bits * b_bits);
    case GridOp::Divide: return undefined_quotient ? a : a / b;
    case GridOp::Remainder: return undefined_quotient ? 0 : a % b;
    case GridOp::Min: return std::min(a, b);
    case GridOp::Max: return std::max(a, b);
    case GridOp::ShiftLeft: return wrapped(a_bits << (b_bits % 64));
    case GridOp::ShiftRight: return a >> (b_bits % 64);
    case GridOp::And: return a & b;
    case GridOp::Or: return a | b;
    case GridOp::Xor: return a ^ b;
    case GridOp::Equal: return a == b ? 1 : 0;
    case GridOp::NotEqual: return a != b ? 1 : 0;
    case GridOp::Less: return a < b ? 1 : 0;
    case GridOp::LessEqual: return a <= b ? 1 : 0;
    default: bug("grid step {} doesn't take two operands", std::to_underlying(op));
  }
}

}  // namespace

std::vector<int64_t> evaluate_steps(const std::vector<GridStep>& steps, const UniformReader& uniform) {
  std::vector<int64_t> values;
  values.reserve(steps.size());
  for (const GridStep& step : steps) {
    const auto [first, second, third] = step.operands;
    switch (step.op) {
      case GridOp::Constant: values.push_back(step.constant); break;
      case GridOp::Uniform: values.push_back(uniform(first, second)); break;
      case GridOp::Select: values.push_back(values.at(values.at(first) != 0 ? second : third)); break;
      default: values.push_back(apply(step.op, values.at(first), values.at(second)));
    }
  }
  return values;
}

Groups Grid::evaluate(const UniformReader& uniform) const {
  const std::vector<int64_t> values = evaluate_steps(steps, uniform);
  Groups groups{};
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    const int64_t size = values.at(results[axis]);
    if (!std::in_range<uint32_t>(size)) {
      fail("the declared grid gives {} workgroups along {}; it must give 0 to {}", size, "xyz"[axis], UINT32_MAX);
    }
    groups[axis] = static_cast<uint32_t>(size);
  }
  return groups;
}

bool steps_depend_on(const std::vector<GridStep>& steps, uint32_t parameter) {
  return std::ranges::any_of(
      steps, [&](const GridStep& step) { return step.op == GridOp::Uniform && step.operands[0] == parameter; });
}

}  // namespace spate
