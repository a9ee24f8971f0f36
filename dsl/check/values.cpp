#include "spate/dsl/check/values.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"

namespace spate::dsl {
namespace {

using ir::Op;
using ir::Shape;

std::string value_help(Context& context, const Item& item) {
  if (item.is<Function>() || item.is<Builtin>()) return "to call it, put `(` right after its name, with no space";
  if (const auto* type = item.as<ir::TypeId>()) return fmt::format("`{}(...)` makes a value", context.name_of(*type));
  if (item.is<Resource>()) return "index it to reach an element";
  return item.is<List>() ? "`array(a, b, c)` makes an array" : "";
}

/// How a value of one type is made into another.
std::string conversion_help(Context& context, const Operand& operand, const ir::Type& wanted, ir::TypeId type) {
  const Shape found = operand.item.is_abstract() ? Shape{Scalar::I32, 1} : shape_of(context, operand.item);
  if (const ir::TypeId id = context.type_of(operand.item); id && wanted.kind == ir::TypeKind::Tile) {
    const ir::Type& given = context.module[id];
    if (given.kind == ir::TypeKind::Tile && given.count == wanted.count && given.columns == wanted.columns)
      return fmt::format("convert it: `tile_convert({}, ...)`", name_of(wanted.scalar));
  }
  if (found.count == 0) return value_help(context, operand.item);
  if (wanted.kind == ir::TypeKind::Tile) return "`tile_fill(Type, x)` makes a tile of a scalar";
  if (!wanted.is_scalar_or_vector()) return "";
  const std::string_view text = syntax::text_of(operand.span);
  const std::string_view shown = text.size() <= 30 ? text : "...";
  if (wanted.scalar == Scalar::Bool && wanted.count == 1) {
    if (found.scalar == Scalar::Bool) return "`all(v)` and `any(v)` make one bool of several";
    return found.count == 1 ? fmt::format("compare it: `{} != 0`", shown) : "";
  }
  if (found.count != 1 && found.count != wanted.count) return "";
  return fmt::format("convert it: `{}({})`", context.name_of(type), shown);
}

ir::Literal integer_as(Context& context, const Integer& number, const Span& span, Scalar type) {
  const Wide value = type == Scalar::I32 ? number.alone() : number.exact;
  const ir::Literal result = literal_from(value, type);
  if (fits(value, type)) return result;
  const std::string message = fmt::format("{} does not fit in {}", to_text(value), name_of(type));
  if (!fits_bits(value, type)) context.fault(span, message);
  const std::string help = fmt::format("if its bits are meant, write `{}({})`", name_of(type), to_text(value));
  if (number.origin == Integer::Origin::Written) context.fault(span, message, help);
  if (number.origin == Integer::Origin::Computed) {
    context.warn(span, fmt::format("{}, and wraps to {}", message, to_text(value_of(result))), help);
  }
  return result;
}

bool holds_float(Context& context, const Item& item) {
  return item.is<Real>() || is_float(shape_of(context, item).scalar);
}

/// Whether an item that adapts can take the type: an integer takes any number's, and a float any float's.
bool can_adapt(Context& context, const Item& item, Scalar type) {
  return item.adapts() && (is_float(type) || (is_integer(type) && !holds_float(context, item)));
}

Item adapt(Context& context, const Operand& operand, Scalar type) {
  if (const auto* number = operand.item.as<Integer>()) {
    return is_float(type) ? Real::from(*number).in(type) : integer_as(context, *number, operand.span, type);
  }
  return convert(context, operand, type);
}

Item broadcast(Context& context, const Operand& scalar, uint32_t count) {
  if (const auto* constant = scalar.item.as<ir::Literal>()) {
    ir::Literal vector{.scalar = constant->scalar, .count = count};
    std::fill_n(vector.bits.begin(), count, constant->bits[0]);
    return vector;
  }
  return Runtime{context.code(scalar.span).splat(materialize(context, scalar), count)};
}

/// What numbers that all adapt become together.
Scalar scalar_alone(Context& context, std::span<const Operand> operands) {
  Scalar scalar = Scalar::I32;
  for (const Operand& operand : operands) {
    if (holds_float(context, operand.item)) return Scalar::F32;
    const auto* number = operand.item.as<Integer>();
    if (number != nullptr ? number->alone() > INT32_MAX : shape_of(context, operand.item).scalar == Scalar::U32) {
      scalar = Scalar::U32;
    }
  }
  return scalar;
}

[[noreturn]] void refuse_mix(Context& context, const Span& span, const Operand& one, const Operand& other,
                             std::string_view what, std::string help) {
  const bool in_order = &one < &other;
  const Operand& left = in_order ? one : other;
  const Operand& right = in_order ? other : one;
  context.fault(
      span, fmt::format("{} can't mix {} and {}", what, context.describe(left.item), context.describe(right.item)),
      std::move(help),
      {{left.span, "this is " + context.describe(left.item)}, {right.span, "this is " + context.describe(right.item)}});
}

}  // namespace

Shape shape_of(Context& context, const Item& item) {
  const ir::TypeId id = context.type_of(item);
  if (!id || !context.module[id].is_scalar_or_vector()) return {};
  return {context.module[id].scalar, context.module[id].count};
}

ir::TypeId type_alone(Context& context, const Operand& operand) {
  const Item& item = operand.item;
  if (const ir::TypeId type = context.type_of(item)) return type;
  if (item.is_abstract()) return context.module.types.scalar(item.is<Real>() ? Scalar::F32 : Scalar::I32);
  if (const auto* type = item.as<ir::TypeId>(); type != nullptr && context.module[*type].kind == ir::TypeKind::Array) {
    return *type;
  }
  if (const auto* array = item.as<Resource>(); array != nullptr && array->space == ir::Space::Workgroup) {
    return array->type;
  }
  if (item.is<Nothing>()) context.fault(operand.span, "this gives no value");
  context.fault(operand.span, "expected a value, found " + context.describe(item), value_help(context, item));
}

Item expect(Context& context, const Operand& operand, ir::TypeId type, std::string_view what, std::vector<Note> notes) {
  const Item& item = operand.item;
  const ir::Type& wanted = context.module[type];
  if (wanted.is_scalar_or_vector() && can_adapt(context, item, wanted.scalar)) {
    return conform(context, operand, {wanted.scalar, wanted.count}).item;
  }
  if (context.type_of(item) == type) return item;
  // An array's type stands for its zeros, and a workgroup array is copied whole.
  if (wanted.kind == ir::TypeKind::Array) {
    if (item.is<ir::TypeId>() && *item.as<ir::TypeId>() == type) return Aggregate{type};
    if (item.is<Resource>() && item.as<Resource>()->type == type) {
      return read(context, {place_of(context, operand), operand.span});
    }
  }
  context.fault(operand.span,
                fmt::format("expected {} for {}, found {}", context.name_of(type), what, context.describe(item)),
                conversion_help(context, operand, wanted, type), std::move(notes));
}

Item concrete(Context& context, const Operand& operand) {
  if (const auto* number = operand.item.as<Integer>(); number != nullptr && !fits(number->alone(), Scalar::I32)) {
    const std::string text = to_text(number->exact);
    const std::string_view wider = fits(number->exact, Scalar::U32) ? "u32" : number->exact > 0 ? "u64" : "i64";
    context.fault(operand.span, fmt::format("{} does not fit in i32, which an integer is when alone", text),
                  fmt::format("write `{}({})`", wider, text));
  }
  return expect(context, operand, type_alone(context, operand), "this");
}

ir::ValueId materialize(Context& context, const Operand& operand) {
  if (const auto* value = operand.item.as<Runtime>()) return value->id;
  const Item item = concrete(context, operand);
  ir::Builder& code = context.code(operand.span);
  std::vector<ir::ValueId> parts;
  if (const auto* constant = item.as<ir::Literal>()) {
    const std::span bits = std::span(constant->bits).first(constant->count);
    if (std::ranges::count(bits, bits[0]) == constant->count) return code.constant(context.type_of(item), bits[0]);
    for (const uint64_t part : bits)
      parts.push_back(code.constant(context.module.types.scalar(constant->scalar), part));
  } else if (const auto* aggregate = item.as<Aggregate>()) {
    if (aggregate->parts == nullptr) return code.zero(aggregate->type);
    context.spend(operand.span, aggregate->parts->size());
    for (const Item& part : *aggregate->parts) parts.push_back(materialize(context, {part, operand.span}));
  } else {
    return item.as<Runtime>()->id;
  }
  return code.construct(context.type_of(item), std::move(parts));
}

Item item_of(Context& context, ir::ValueId value) {
  if (context.module.type_of(value).kind == ir::TypeKind::Void) return Nothing{};
  if (const auto constant = ir::literal_of(context.module, value)) return *constant;
  return Runtime{value};
}

Shape common_shape(Context& context, const Span& span, std::span<const Operand> operands, std::string_view what) {
  const Operand* typed = nullptr;
  const Operand* widest = nullptr;
  Shape common{.count = 1};
  for (const Operand& operand : operands) {
    if (operand.item.adapts()) continue;
    const Shape shape = shape_of(context, operand.item);
    if (shape.count == 0) {
      context.fault(operand.span,
                    fmt::format("{} takes scalars and vectors, but this is {}", what, context.describe(operand.item)),
                    value_help(context, operand.item));
    }
    if (typed != nullptr && shape.scalar != common.scalar) {
      const auto as = [&](Scalar scalar, uint32_t count) {
        return context.name_of(context.module.types.vector(scalar, count));
      };
      refuse_mix(context, span, *typed, operand, what,
                 fmt::format("convert one of them, with `{}(...)` or `{}(...)`",
                             as(shape.scalar, shape_of(context, typed->item).count), as(common.scalar, shape.count)));
    }
    if (widest != nullptr && shape.count > 1 && shape.count != common.count) {
      refuse_mix(context, span, *widest, operand, what, "");
    }
    if (typed == nullptr) typed = &operand;
    if (shape.count > 1) widest = &operand;
    common = {shape.scalar, std::max(shape.count, common.count)};
  }
  if (typed == nullptr) return {scalar_alone(context, operands), 1};
  for (const Operand& operand : operands) {
    if (!operand.item.adapts() || can_adapt(context, operand.item, common.scalar)) continue;
    refuse_mix(context, span, *typed, operand, what,
               is_integer(common.scalar) ? "convert the integer, with `f32(...)`" : "");
  }
  return common;
}

Operand conform(Context& context, const Operand& operand, Shape shape) {
  Operand result = operand;
  if (result.item.adapts()) result.item = adapt(context, operand, shape.scalar);
  if (shape.count > 1 && shape_of(context, result.item).count == 1) {
    result.item = broadcast(context, result, shape.count);
  }
  return result;
}

Item convert(Context& context, const Operand& operand, Scalar to) {
  if (const auto* number = operand.item.as<Integer>()) {
    const Wide value = is_float(to) || bytes_of(to) == 4 ? number->alone() : number->exact;
    if (is_integer(to) && !fits_bits(value, to)) {
      context.fault(operand.span, fmt::format("{} does not fit in {}", to_text(value), name_of(to)));
    }
    return literal_from(value, to);
  }
  if (const auto* number = operand.item.as<Real>()) {
    if (is_float(to)) return number->in(to);
    return convert(context, {number->in(Scalar::F32), operand.span}, to);
  }
  const Shape from = shape_of(context, operand.item);
  if (from.count == 0) {
    context.fault(operand.span, fmt::format("{} can't be converted to {}", context.describe(operand.item), name_of(to)),
                  value_help(context, operand.item));
  }
  if (from.scalar == to && operand.item.is_known()) return operand.item;
  return apply(context, operand.span, Op::Convert, {&operand, 1}, {to, from.count});
}

Item expect_unsigned(Context& context, const Operand& operand, std::string_view what) {
  if (shape_of(context, operand.item) == Shape{Scalar::I32, 1}) return convert(context, operand, Scalar::U32);
  return expect(context, operand, context.module.types.scalar(Scalar::U32), what);
}

Item apply(Context& context, const Span& span, Op op, std::span<const Operand> operands, Shape result) {
  // Exact mode promises the bits of its own implementation, which only runs on the device.
  const bool must_run =
      ir::info(op).is(ir::kApproximate) && context.module.float_mode == FloatMode::Exact && !context.in_constant();
  const auto is_constant = [](const Operand& operand) { return operand.item.is<ir::Literal>(); };
  if (ir::can_evaluate(op) && !must_run && std::ranges::all_of(operands, is_constant)) {
    std::vector<ir::Literal> constants;
    for (const Operand& operand : operands) constants.push_back(*operand.item.as<ir::Literal>());
    return ir::evaluate(op, constants, result.scalar, result.count);
  }
  ir::Types& types = context.module.types;
  ir::Value made{.op = op, .type = result.count == 0 ? types.none() : types.vector(result.scalar, result.count)};
  context.code(span);
  for (const Operand& operand : operands) made.operands.push_back(materialize(context, operand));
  return item_of(context, context.code(span).fold_or_append(std::move(made)));
}

ir::TypeId expect_type(Context& context, const Operand& operand) {
  if (const auto* type = operand.item.as<ir::TypeId>()) return *type;
  context.fault(operand.span, "expected a type, found " + context.describe(operand.item));
}

std::string_view expect_text(Context& context, const Operand& operand, std::string_view what) {
  if (const auto* text = operand.item.as<Text>()) return text->value;
  context.fault(operand.span, fmt::format("expected a string for {}, found {}", what, context.describe(operand.item)));
}

uint32_t expect_count(Context& context, const Operand& operand, std::string_view what, uint32_t least, uint32_t most) {
  const std::optional<Wide> value = operand.item.integer();
  if (!value) {
    context.fault(operand.span,
                  fmt::format("{} must be a constant integer, but this is {}{}", what,
                              operand.item.is_known() ? "" : "a run-time ", context.describe(operand.item)));
  }
  if (*value < least || *value > most) {
    context.fault(operand.span, fmt::format("{} must be from {} to {}, but is {}", what, least, most, to_text(*value)));
  }
  return static_cast<uint32_t>(*value);
}

}  // namespace spate::dsl
