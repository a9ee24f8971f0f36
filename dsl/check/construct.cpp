#include "spate/dsl/check/construct.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/tiles.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {
namespace {

ir::TypeId within_limits(Context& context, const Span& span, ir::TypeId type, uint64_t most_bytes) {
  const ir::Types& types = context.module.types;
  context.spend(span, types.size() / 8);
  if (types.depth_of(type) > limits::kTypeNesting) {
    context.fault(span, fmt::format("this type is nested too deeply; the limit is {} levels", limits::kTypeNesting));
  }
  if (types.size_of(type) > most_bytes) {
    context.fault(span,
                  fmt::format("{} takes {} bytes; the limit is {}", types.name(type), types.size_of(type), most_bytes));
  }
  return type;
}

ir::TypeId part_type(Context& context, const Operand& operand) {
  const ir::TypeId type = expect_type(context, operand);
  if (context.module[type].kind != ir::TypeKind::Tile) return type;
  context.fault(operand.span, "a tile can't be part of an array or a struct",
                "keep each tile in a variable of its own");
}

void refuse_repeats(Context& context, std::span<const NamedOperand> members) {
  std::set<std::string_view> seen;
  for (const NamedOperand& member : members) {
    if (seen.insert(member.name.text).second) continue;
    context.fault(member.name.span, fmt::format("the member `{}` is named twice", member.name.text));
  }
}

Item construct_vector(Context& context, const Span& span, ir::TypeId type, std::span<const Operand> arguments) {
  const ir::Shape wanted{context.module[type].scalar, context.module[type].count};
  std::vector<Operand> parts;
  for (const Operand& argument : arguments) {
    const Operand converted{convert(context, argument, wanted.scalar), argument.span};
    const uint32_t count = shape_of(context, converted.item).count;
    if (arguments.size() == 1 && (count == 1 || count == wanted.count)) return conform(context, converted, wanted).item;
    if (count == 1) parts.push_back(converted);
    for (uint32_t at = 0; count > 1 && at < count; ++at) {
      parts.push_back({element_of(context, argument.span, converted, {Integer{at}, argument.span}), argument.span});
    }
  }
  if (parts.size() == wanted.count) return assemble(context, span, type, parts);
  const bool wants_vector = wanted.count == 1 && arguments.size() == 1;
  const auto whole = [&] { return context.module.types.vector(wanted.scalar, static_cast<uint32_t>(parts.size())); };
  context.fault(span,
                fmt::format("{} has {}, but is given {}", context.name_of(type), counted(wanted.count, "component"),
                            parts.size()),
                wants_vector ? fmt::format("`{}(...)` converts the whole vector", context.name_of(whole())) : "");
}

}  // namespace

ir::TypeId array_type(Context& context, const Operand& element, const Operand& length, uint64_t most_bytes) {
  const ir::TypeId type = part_type(context, element);
  const uint32_t count = expect_count(context, length, "an array's length", 1, UINT32_MAX);
  return within_limits(context, length.span, context.module.types.array(type, count), most_bytes);
}

ir::TypeId struct_type(Context& context, const syntax::Word& name, std::span<const NamedOperand> members) {
  if (members.empty()) context.fault(name.span, "a struct needs at least one member");
  refuse_repeats(context, members);
  std::vector<ir::Member> typed;
  for (const NamedOperand& member : members) {
    typed.push_back({std::string(member.name.text), part_type(context, member.operand)});
  }
  const ir::TypeId type = context.module.types.structure(std::string(name.text), std::move(typed));
  return within_limits(context, name.span, type, limits::kTypeBytes);
}

Item zero_of(Context& context, ir::TypeId type) {
  const ir::Type& shape = context.module[type];
  if (shape.is_scalar_or_vector()) return ir::Literal{.scalar = shape.scalar, .count = shape.count};
  return Aggregate{type};
}

Item assemble(Context& context, const Span& span, ir::TypeId type, std::span<const Operand> parts) {
  if (!std::ranges::all_of(parts, &Item::is_known, &Operand::item)) {
    std::vector<ir::ValueId> values;
    for (const Operand& part : parts) values.push_back(materialize(context, part));
    return Runtime{context.code(span).construct(type, std::move(values))};
  }
  if (context.module[type].is_scalar_or_vector()) {
    ir::Literal vector = *zero_of(context, type).as<ir::Literal>();
    for (size_t at = 0; at < parts.size(); ++at) vector.bits.at(at) = parts[at].item.as<ir::Literal>()->bits[0];
    return vector;
  }
  std::vector<Item> items(parts.size());
  std::ranges::transform(parts, items.begin(), &Operand::item);
  return Aggregate{type, context.keep(std::move(items))};
}

Item construct(Context& context, const Span& span, ir::TypeId type, std::span<const Operand> arguments) {
  const ir::Type& made = context.module[type];
  if (arguments.empty()) return zero_of(context, type);
  if (made.kind == ir::TypeKind::Scalar && arguments.size() == 1 && is_tile(context, arguments[0].item))
    return convert_tile(context, span, arguments[0], made.scalar);
  if (made.is_scalar_or_vector()) return construct_vector(context, span, type, arguments);
  if (made.is_matrix_or_tile()) {
    context.fault(span, context.name_of(type) + " isn't made from parts",
                  fmt::format("use `{0}_fill` or `{0}_load`", made.kind == ir::TypeKind::Tile ? "tile" : "coopmat"));
  }

  const bool is_struct = made.kind == ir::TypeKind::Struct;
  const size_t count = is_struct ? made.members.size() : made.count;
  expect_arguments(context, span, context.name_of(type), arguments.size(), count, count);
  std::vector<Operand> parts;
  for (uint32_t at = 0; at < count; ++at) {
    const std::string what = is_struct ? fmt::format("the member `{}`", made.members[at].name) : "an element";
    parts.push_back({expect(context, arguments[at], context.module.types.part(type, at), what), arguments[at].span});
  }
  return assemble(context, span, type, parts);
}

Item construct_by_name(Context& context, const Span& span, ir::TypeId type, std::span<const NamedOperand> members) {
  if (members.empty()) return zero_of(context, type);
  refuse_repeats(context, members);
  const std::vector<ir::Member>& declared = context.module[type].members;
  context.spend(span, members.size() * declared.size() / 64);
  std::vector<Operand> arguments(declared.size());
  for (const NamedOperand& member : members) arguments[find_member(context, type, member.name)] = member.operand;
  for (size_t at = 0; at < declared.size(); ++at) {
    if (arguments[at].span.file != nullptr) continue;
    context.fault(span,
                  fmt::format("this {} has no value for the member `{}`", context.name_of(type), declared[at].name));
  }
  return construct(context, span, type, arguments);
}

Item construct_array(Context& context, const Span& span, std::span<const Operand> arguments) {
  if (arguments.empty()) {
    context.fault(span, "an array needs at least one element", "write `array(a, b, c)`, or `array(f32, 8)` for zeros");
  }
  if (arguments.size() == 2 && arguments[0].item.is<ir::TypeId>() && !arguments[1].item.is<ir::TypeId>()) {
    return array_type(context, arguments[0], arguments[1], limits::kTypeBytes);
  }
  const Operand element{common_type(context, span, arguments, "an array"), span};
  const ir::TypeId type = array_type(context, element, {Integer{arguments.size()}, span}, limits::kTypeBytes);
  return construct(context, span, type, arguments);
}

}  // namespace spate::dsl
