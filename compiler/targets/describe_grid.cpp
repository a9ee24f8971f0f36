#include "spate/compiler/targets/describe_grid.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate::targets {
namespace {

using ir::Op;
using ir::ValueId;

constexpr uint32_t kMostInstructions = 20'000;

/// The step that gives each scalar of a value, in memory order.
using Steps = std::vector<uint32_t>;

std::optional<GridOp> counterpart(Op op) {
  switch (op) {
    case Op::Add: return GridOp::Add;
    case Op::Subtract: return GridOp::Subtract;
    case Op::Multiply: return GridOp::Multiply;
    case Op::Divide: return GridOp::Divide;
    case Op::Remainder: return GridOp::Remainder;
    case Op::Min: return GridOp::Min;
    case Op::Max: return GridOp::Max;
    case Op::ShiftLeft: return GridOp::ShiftLeft;
    case Op::ShiftRight: return GridOp::ShiftRight;
    case Op::And: return GridOp::And;
    case Op::Or: return GridOp::Or;
    case Op::Xor: return GridOp::Xor;
    case Op::Equal: return GridOp::Equal;
    case Op::NotEqual: return GridOp::NotEqual;
    case Op::Less: return GridOp::Less;
    case Op::LessEqual: return GridOp::LessEqual;
    default: return std::nullopt;
  }
}

/// Runs the grid's or the guard's function on symbols. Both sides of an `if` run, and selects join what they stored.
class GridTracer {
 public:
  GridTracer(const ir::Module& module, ir::FunctionId root, std::string_view noun)
      : module_(module), root_(root), noun_(noun) {}

  /// A function of fewer than three results repeats its first.
  Grid trace() {
    Steps sizes = call(root_, {});
    sizes.resize(grid_.results.size(), Steps::value_type{sizes[0]});
    std::ranges::copy(sizes, grid_.results.begin());
    drop_unused_steps();
    return std::move(grid_);
  }

 private:
  /// Some scalars of a variable or a uniform.
  struct Place {
    ValueId root;
    uint32_t first = 0;
  };

  [[noreturn]] void refuse(const ir::Value& value, std::string_view what) const {
    throw SourceError(
        {.span = value.span.file != nullptr ? value.span : module_[root_].span,
         .message = fmt::format("a {} can't use {}", noun_, what),
         .help = fmt::format("the host works out the {}, by integer arithmetic on uniforms and constants", noun_)});
  }

  uint32_t step(GridOp op, std::array<uint32_t, 3> operands, int64_t constant = 0) {
    const auto [found, added] = known_.try_emplace({op, operands, constant}, grid_.steps.size());
    if (added) grid_.steps.push_back({.op = op, .operands = operands, .constant = constant});
    return found->second;
  }
  uint32_t number(int64_t value) { return step(GridOp::Constant, {}, value); }
  uint32_t select(uint32_t condition, uint32_t a, uint32_t b) {
    return a == b ? a : step(GridOp::Select, {condition, a, b});
  }

  uint32_t scalars_in(ir::TypeId id) const {
    const ir::Type& type = module_[id];
    if (type.kind == ir::TypeKind::Array) return type.count * scalars_in(type.element);
    uint32_t count = type.count;
    for (const ir::Member& member : type.members) count += scalars_in(member.type);
    return count;
  }

  /// How many scalars lie before the part that an Element or an Extract names.
  uint32_t scalars_before(const ir::Value& value, ir::TypeId whole) {
    const GridStep index = grid_.steps[steps_of(value.operands[1])[0]];
    if (index.op != GridOp::Constant) refuse(value, "an index that isn't constant");
    const ir::Type& type = module_[whole];
    if (type.members.empty()) {
      if (index.constant >= type.count) refuse(value, fmt::format("index {} of {}", index.constant, type.count));
      return static_cast<uint32_t>(index.constant) * (scalars_in(whole) / type.count);
    }
    uint32_t before = 0;
    for (const ir::Member& member : std::span(type.members).first(index.constant)) before += scalars_in(member.type);
    return before;
  }

  Steps steps_of(ValueId id) {
    const ir::Value& value = module_[id];
    if (value.op == Op::Constant) return {number(ir::to_integer(module_[value.type].scalar, value.immediate))};
    return values_.at(id);
  }

  Place place_of(ValueId pointer) {
    const ir::Value& value = module_[pointer];
    if (value.op != Op::Element) return {.root = pointer};
    Place place = place_of(value.operands[0]);
    place.first += scalars_before(value, module_.type_of(value.operands[0]).element);
    return place;
  }

  Steps slice(const Steps& whole, uint32_t first, ir::TypeId type) const {
    return {whole.begin() + first, whole.begin() + first + scalars_in(type)};
  }

  Steps call(ir::FunctionId callee, std::span<const ValueId> arguments) {
    const ir::Function& function = module_[callee];
    for (size_t i = 0; i < arguments.size(); ++i) values_[function.parameters[i]] = steps_of(arguments[i]);
    for (const ValueId id : module_[function.body].values) {
      const ir::Value& value = module_[id];
      if (value.op == Op::Return) return value.operands.empty() ? Steps{} : steps_of(value.operands[0]);
      run(id);
    }
    return {};
  }

  void run(ValueId id) {
    const ir::Value& value = module_[id];
    if (++instructions_ > kMostInstructions) refuse(value, fmt::format("over {} operations", kMostInstructions));
    check_type(value, value.type);
    for (const ValueId operand : value.operands) check_type(value, module_[operand].type);
    switch (value.op) {
      case Op::Element:
      case Op::Print:
      case Op::Assert: break;
      case Op::If: branch(value); break;
      case Op::Variable:
        variables_[id] = value.operands.empty() ? zeros(module_[value.type].element) : steps_of(value.operands[0]);
        break;
      case Op::Store: {
        const Place place = place_of(value.operands[0]);
        std::ranges::copy(steps_of(value.operands[1]), variables_.at(place.root).begin() + place.first);
        break;
      }
      case Op::Loop: refuse(value, "a loop");
      case Op::Return: refuse(value, "a return inside a condition");
      default: values_[id] = compute(value);
    }
  }

  void check_type(const ir::Value& value, ir::TypeId id) const {
    const ir::Type& type = module_[id];
    if (type.kind == ir::TypeKind::Pointer) {
      if (type.space == ir::Space::Buffer) refuse(value, "a buffer");
      if (type.space == ir::Space::Workgroup) refuse(value, "workgroup memory");
      check_type(value, type.element);
    } else if (type.is_scalar_or_vector()) {
      if (is_float(type.scalar)) refuse(value, fmt::format("a value of type {}", module_.types.name(id)));
    } else if (type.kind != ir::TypeKind::Void && module_.types.size_of(id) > kMostInstructions) {
      refuse(value, fmt::format("a value of {} bytes", module_.types.size_of(id)));
    }
  }

  void branch(const ir::Value& value) {
    const uint32_t condition = steps_of(value.operands[0])[0];
    std::map<ValueId, Steps> before = variables_;
    for (const ValueId id : module_[value.blocks[0]].values) run(id);
    const std::map<ValueId, Steps> taken = std::exchange(variables_, before);
    for (const ValueId id : module_[value.blocks[1]].values) run(id);
    for (auto& [variable, steps] : before) {
      const Steps& a = taken.at(variable);
      const Steps& b = variables_.at(variable);
      for (size_t i = 0; i < steps.size(); ++i) steps[i] = select(condition, a[i], b[i]);
    }
    variables_ = std::move(before);
  }

  Steps zeros(ir::TypeId type) { return Steps(scalars_in(type), number(0)); }

  Steps load(const ir::Value& value) {
    const Place place = place_of(value.operands[0]);
    const ir::Value& root = module_[place.root];
    if (root.op == Op::Variable) return slice(variables_.at(place.root), place.first, value.type);
    Steps components(scalars_in(value.type));
    for (uint32_t i = 0; i < components.size(); ++i) {
      components[i] = step(GridOp::Uniform, {module_[root.global()].parameters[0], place.first + i});
    }
    return components;
  }

  Steps compute(const ir::Value& value) {
    if (value.op == Op::Load) return load(value);
    if (value.op == Op::Call) return call(value.callee(), value.operands);
    if (value.op == Op::Extract) {
      return slice(steps_of(value.operands[0]), scalars_before(value, module_[value.operands[0]].type), value.type);
    }
    Steps result;
    if (value.op == Op::Construct) {
      for (const ValueId part : value.operands) result.append_range(steps_of(part));
      result.resize(scalars_in(value.type), result.empty() ? number(0) : result[0]);
      return result;
    }
    if (value.operands.empty() || info(value.op).is(ir::kVaries))
      refuse(value, fmt::format("`{}`", info(value.op).name));
    for (uint32_t i = 0; i < module_[value.type].count; ++i) {
      std::array<uint32_t, 3> operands{};
      for (size_t k = 0; k < value.operands.size(); ++k) {
        const Steps steps = steps_of(value.operands[k]);
        operands.at(k) = steps[steps.size() == 1 ? 0 : i];
      }
      result.push_back(compute_component(value, operands));
    }
    return result;
  }

  uint32_t compute_component(const ir::Value& value, std::array<uint32_t, 3> operands) {
    if (const auto op = counterpart(value.op)) return step(*op, operands);
    const auto [a, b, c] = operands;
    const Scalar scalar = module_[value.type].scalar;
    switch (value.op) {
      case Op::Greater: return step(GridOp::Less, {b, a});
      case Op::GreaterEqual: return step(GridOp::LessEqual, {b, a});
      case Op::Negate: return step(GridOp::Subtract, {number(0), a});
      case Op::Abs: return step(GridOp::Max, {a, step(GridOp::Subtract, {number(0), a})});
      case Op::Clamp: return step(GridOp::Min, {step(GridOp::Max, {a, b}), c});
      case Op::Select: return select(a, b, c);
      case Op::Not: {
        const uint64_t ones = scalar == Scalar::Bool ? 1 : UINT64_MAX >> (64 - (8 * bytes_of(scalar)));
        return step(GridOp::Xor, {a, number(ir::to_integer(scalar, ones))});
      }
      case Op::Convert: return scalar == Scalar::Bool ? step(GridOp::NotEqual, {a, number(0)}) : a;
      case Op::Bitcast:
        if (module_.type_of(value.operands[0]).count == module_[value.type].count) return a;
        [[fallthrough]];
      default: refuse(value, fmt::format("`{}`", info(value.op).name));
    }
  }

  static size_t operand_count(GridOp op) {
    return op == GridOp::Constant || op == GridOp::Uniform ? 0 : op == GridOp::Select ? 3 : 2;
  }

  /// So that the grid depends only on the uniforms that decide it.
  void drop_unused_steps() {
    std::vector<GridStep> all = std::exchange(grid_.steps, {});
    std::vector<bool> used(all.size());
    for (const uint32_t result : grid_.results) used[result] = true;
    for (size_t i = all.size(); i-- > 0;) {
      if (!used[i]) continue;
      for (const uint32_t operand : std::span(all[i].operands).first(operand_count(all[i].op))) used[operand] = true;
    }
    std::vector<uint32_t> moved_to(all.size());
    for (size_t i = 0; i < all.size(); ++i) {
      if (!used[i]) continue;
      for (uint32_t& operand : std::span(all[i].operands).first(operand_count(all[i].op))) operand = moved_to[operand];
      moved_to[i] = static_cast<uint32_t>(grid_.steps.size());
      grid_.steps.push_back(all[i]);
    }
    for (uint32_t& result : grid_.results) result = moved_to[result];
  }

  const ir::Module& module_;
  ir::FunctionId root_;
  std::string_view noun_;
  Grid grid_;
  std::map<std::tuple<GridOp, std::array<uint32_t, 3>, int64_t>, uint32_t> known_;
  std::map<ValueId, Steps> values_;
  std::map<ValueId, Steps> variables_;
  uint32_t instructions_ = 0;
};

}  // namespace

Grid describe_grid(const ir::Module& module) { return GridTracer(module, module.grid, "grid").trace(); }

Guard describe_guard(const ir::Module& module) {
  Grid traced = GridTracer(module, module.guard, "guard").trace();
  return {.steps = std::move(traced.steps), .result = traced.results[0]};
}

}  // namespace spate::targets
