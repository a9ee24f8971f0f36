#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/special.hpp"
#include "spate/dsl/check/values.hpp"

namespace spate::dsl {
namespace {

using ir::Op;

constexpr std::array<std::string_view, 3> kUses{"matrix_a", "matrix_b", "matrix_accumulator"};

std::string_view word_of(const Operand& operand) {
  const auto* word = operand.item.as<MatrixWord>();
  return word != nullptr ? word->name : "";
}

Scalar component_of(Context& context, const Operand& operand) {
  if (word_of(operand) == "i8" || word_of(operand) == "u8") return Scalar::U8;
  const ir::TypeId id = expect_type(context, operand);
  const ir::Type& type = context.module[id];
  if (type.kind == ir::TypeKind::Scalar && (ir::set_of(type.scalar) & ir::kMatrixScalars) != 0) return type.scalar;
  context.fault(operand.span,
                "a matrix holds floats, i32, u32, `shader.i8` or `shader.u8`, not " + context.name_of(id));
}

Item matrix_type(const Call& call) {
  Context& context = call.context;
  const auto* use = std::ranges::find(kUses, word_of(call.arguments[3]));
  if (use == kUses.end()) {
    context.fault(call.arguments[3].span, "expected a matrix's use, found " + context.describe(call.arguments[3].item),
                  "write `shader.matrix_a`, `shader.matrix_b` or `shader.matrix_accumulator`");
  }
  return context.module.types.add(
      {.kind = ir::TypeKind::Matrix,
       .scalar = component_of(context, call.arguments[0]),
       .count = expect_count(context, call.arguments[1], "a matrix's rows", 1, ir::kLongestMatrixSide),
       .columns = expect_count(context, call.arguments[2], "a matrix's columns", 1, ir::kLongestMatrixSide),
       .use = static_cast<ir::MatrixUse>(use - kUses.begin()),
       .is_signed = word_of(call.arguments[0]) == "i8"});
}

ir::TypeId wanted_matrix(const Call& call) {
  const ir::TypeId type = expect_type(call.context, call.arguments[0]);
  if (call.context.module[type].kind == ir::TypeKind::Matrix) return type;
  call.context.fault(call.arguments[0].span,
                     fmt::format("`{}` needs the type of a matrix, not {}", call.name, call.context.name_of(type)),
                     "write `shader.coopmat(f16, rows, columns, use)`");
}

ir::ValueId matrix_at(const Call& call, size_t at) {
  const Operand& given = call.arguments[at];
  const ir::TypeId type = call.context.type_of(given.item);
  if (type && call.context.module[type].kind == ir::TypeKind::Matrix) return materialize(call.context, given);
  call.context.fault(given.span,
                     fmt::format("`{}` takes a matrix here, not {}", call.name, call.context.describe(given.item)));
}

/// The second argument, converted to the matrix's component.
ir::ValueId scalar_for(const Call& call, const ir::Type& matrix) {
  Context& context = call.context;
  const Operand& given = call.arguments[1];
  if (!given.item.is_abstract() && shape_of(context, given.item).count != 1) {
    context.fault(given.span, fmt::format("`{}` takes a scalar here, not {}", call.name, context.describe(given.item)));
  }
  const Item wide = convert(context, given, matrix.scalar == Scalar::U8 ? Scalar::I32 : matrix.scalar);
  const ir::ValueId value = materialize(context, {wide, given.span});
  return context.code(given.span).convert(matrix.scalar, value);
}

Item emit_matrix(const Call& call, ir::Value made) {
  return item_of(call.context, call.context.code(call.span).fold_or_append(std::move(made)));
}

/// A load or a store, but for its type and the matrix that it stores, from the arguments (_, place, stride, layout).
ir::Value access(const Call& call, Op op, const ir::Type& matrix) {
  Context& context = call.context;
  const Operand& target = call.arguments[1];
  const auto* place = target.item.as<Place>();
  if (place == nullptr || !place->swizzle.empty() || !ir::is_shared_element(context.module, place->pointer)) {
    context.fault(target.span, fmt::format("`{}` needs an element of a buffer or of a workgroup array", call.name),
                  "name the matrix's first element, as in `self.x[i]`");
  }
  if (op == Op::MatrixStore) writable_place(context, target);
  const Operand& stride = call.arguments[2];
  const ir::ValueId elements =
      materialize(context, {expect_unsigned(context, stride, "a matrix's stride"), stride.span});
  const uint32_t layout = expect_count(context, call.arguments[3], "a matrix's layout", 0, 1);

  const ir::TypeId element = context.module.type_of(place->pointer).element;
  if (!ir::can_hold_matrix(context.module[element], matrix, layout != 0)) {
    context.fault(
        target.span, fmt::format("this matrix can't lie in an array of {}", context.name_of(element)),
        fmt::format("the elements must be floats, i32 or u32, alone or in vectors of 2 or 4, and each {} must "
                    "fill whole scalars",
                    layout == 0 ? "row" : "column"));
  }
  return {.op = op, .operands = {place->pointer, elements}, .immediate = layout};
}

Item fill(const Call& call) {
  const ir::TypeId type = wanted_matrix(call);
  return emit_matrix(call,
                     {.op = Op::MatrixFill, .type = type, .operands = {scalar_for(call, call.context.module[type])}});
}

Item load_matrix(const Call& call) {
  const ir::TypeId type = wanted_matrix(call);
  ir::Value made = access(call, Op::MatrixLoad, call.context.module[type]);
  made.type = type;
  return emit_matrix(call, std::move(made));
}

Item store_matrix(const Call& call) {
  const ir::ValueId matrix = matrix_at(call, 0);
  ir::Value made = access(call, Op::MatrixStore, call.context.module.type_of(matrix));
  made.type = call.context.module.types.none();
  made.operands.push_back(matrix);
  return emit_matrix(call, std::move(made));
}

Item mul_add_matrix(const Call& call) {
  Context& context = call.context;
  const std::vector operands{matrix_at(call, 0), matrix_at(call, 1), matrix_at(call, 2)};
  const bool of_floats = is_float(context.module.type_of(operands[0]).scalar);
  for (size_t at = 0; at < operands.size(); ++at) {
    const ir::Type& type = context.module.type_of(operands[at]);
    const Operand& given = call.arguments[at];
    if (type.use != static_cast<ir::MatrixUse>(at)) {
      context.fault(given.span, fmt::format("argument {} of `{}` must be a `{}`, but this is {}", at + 1, call.name,
                                            kUses.at(at), context.describe(given.item)));
    }
    if (is_float(type.scalar) != of_floats) {
      context.fault(given.span, fmt::format("`{}` can't mix matrices of floats and of integers", call.name), "",
                    {{call.arguments[0].span, "this is " + context.describe(call.arguments[0].item)}});
    }
  }
  check_product(call);
  if (of_floats) refuse_unordered_sum(call);
  return emit_matrix(call, {.op = Op::MatrixMulAdd, .type = context.module[operands[2]].type, .operands = operands});
}

Item scale(const Call& call) {
  const ir::ValueId matrix = matrix_at(call, 0);
  const ir::TypeId type = call.context.module[matrix].type;
  return emit_matrix(
      call, {.op = Op::MatrixScale, .type = type, .operands = {matrix, scalar_for(call, call.context.module[type])}});
}

Item convert_matrix(const Call& call) {
  Context& context = call.context;
  const ir::TypeId type = wanted_matrix(call);
  const ir::ValueId matrix = matrix_at(call, 1);
  const ir::Type& from = context.module.type_of(matrix);
  const ir::Type& to = context.module[type];
  if (from.count != to.count || from.columns != to.columns || from.use != to.use) {
    context.fault(call.span,
                  fmt::format("`{}` can't make {} of {}", call.name, context.name_of(type),
                              context.describe(call.arguments[1].item)),
                  "it changes only the component; to change the use, store the matrix and load it again");
  }
  return emit_matrix(call, {.op = Op::MatrixConvert, .type = type, .operands = {matrix}});
}

constexpr auto kMatrixBuiltins = std::to_array<Special>({
    {"shader.coopmat", "component, rows, columns, use", 4, 4, matrix_type},
    {"coopmat_fill", "Type, x", 2, 2, fill},
    {"coopmat_load", "Type, place, stride, layout", 4, 4, load_matrix},
    {"coopmat_store", "matrix, place, stride, layout", 4, 4, store_matrix},
    {"coopmat_mul_add", "a, b, c", 3, 3, mul_add_matrix},
    {"coopmat_scale", "matrix, x", 2, 2, scale},
    {"coopmat_convert", "Type, matrix", 2, 2, convert_matrix},
});

}  // namespace

std::span<const Special> matrix_builtins() { return kMatrixBuiltins; }

}  // namespace spate::dsl
