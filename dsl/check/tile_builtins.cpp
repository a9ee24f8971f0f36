#include <array>
#include <utility>

#include <fmt/format.h>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/construct.hpp"
#include "spate/dsl/check/special.hpp"
#include "spate/dsl/check/tiles.hpp"
#include "spate/dsl/check/values.hpp"

namespace spate::dsl {
namespace {

using ir::Op;

/// A view is a struct of these, in the order of the IR's operands. Its type's name says which buffer it is of.
constexpr std::array kViewMembers{"layers", "rows", "columns", "layer_stride", "row_stride"};

std::string view_name(std::string_view buffer) { return fmt::format("tile_view(self.{})", buffer); }

Scalar tile_scalar(const Call& call, const Operand& operand) {
  const ir::TypeId id = expect_type(call.context, operand);
  const ir::Type& type = call.context.module[id];
  if (type.kind == ir::TypeKind::Scalar && (ir::set_of(type.scalar) & ir::kTileScalars) != 0) return type.scalar;
  call.context.fault(operand.span, "a tile holds floats, i32 or u32, not " + call.context.name_of(id),
                     type.kind == ir::TypeKind::Tile ? "name only the type of its elements" : "");
}

Item tile_type(const Call& call) {
  const Scalar scalar = tile_scalar(call, call.arguments[0]);
  const uint32_t rows = expect_count(call.context, call.arguments[1], "a tile's rows", 1, ir::kLongestTileSide);
  const uint32_t columns = expect_count(call.context, call.arguments[2], "a tile's columns", 1, ir::kLongestTileSide);
  return call.context.module.types.tile(scalar, rows, columns);
}

ir::TypeId wanted_tile(const Call& call) {
  const ir::TypeId type = expect_type(call.context, call.arguments[0]);
  if (call.context.module[type].kind == ir::TypeKind::Tile) return type;
  call.context.fault(call.arguments[0].span,
                     fmt::format("`{}` needs the type of a tile, not {}", call.name, call.context.name_of(type)),
                     "write `shader.tile(f32, rows, columns)`");
}

Item view(const Call& call) {
  Context& context = call.context;
  const Operand& memory = call.arguments[0];
  const auto* buffer = memory.item.as<Resource>();
  if (buffer == nullptr || buffer->space != ir::Space::Buffer || buffer->name.empty()) {
    context.fault(memory.span, "a view is of one of the kernel's buffers, but this is " + context.describe(memory.item),
                  "name the whole buffer, as in `self.x`; tiles move only to and from buffers");
  }
  tile_scalar(call, {context.module[buffer->type].element, memory.span});
  if (call.arguments.size() == 5) context.fault(call.span, "a view with layers also needs the stride between them");

  const auto size = [&](size_t at, std::string_view what, uint32_t absent) -> Operand {
    if (at >= call.arguments.size()) return {literal_from(absent, Scalar::U32), call.span};
    return {expect_unsigned(context, call.arguments[at], what), call.arguments[at].span};
  };
  const std::array sizes{size(4, "a view's layers", 1), size(1, "a view's rows", 0), size(2, "a view's columns", 0),
                         size(5, "a view's layer stride", 0), size(3, "a view's row stride", 0)};
  std::vector<ir::Member> members;
  members.reserve(kViewMembers.size());
  for (const char* name : kViewMembers) members.push_back({name, context.module.types.scalar(Scalar::U32)});
  return assemble(context, call.span, context.module.types.structure(view_name(buffer->name), members), sizes);
}

const ir::Global& buffer_of_view(const Call& call) {
  Context& context = call.context;
  const Operand& given = call.arguments[1];
  if (const ir::TypeId type = context.type_of(given.item)) {
    for (const auto& [name, global] : context.globals) {
      if (context.module[type].name == view_name(name)) return context.module[global];
    }
  }
  context.fault(given.span, fmt::format("`{}` takes a view here, not {}", call.name, context.describe(given.item)),
                "`tile_view(buffer, rows, columns, row_stride)` makes one");
}

/// The operands that a load and a store share, from the arguments (_, view, row, column[, layer]).
std::vector<ir::ValueId> place_in_view(const Call& call, const ir::Type& tile, bool stores) {
  Context& context = call.context;
  context.code(call.span);
  const ir::Global& buffer = buffer_of_view(call);
  const Operand& given = call.arguments[1];
  if (stores) writable_place(context, {Place{buffer.pointer, buffer.name, buffer.writable}, given.span});
  if (const Scalar held = context.module.types.first_scalar(buffer.type); held != tile.scalar) {
    context.fault(
        call.arguments[0].span,
        fmt::format("this is a tile of {}, but `{}` holds {}", name_of(tile.scalar), buffer.name, name_of(held)),
        stores ? fmt::format("convert it first: `tile_convert({}, ...)`", name_of(held))
               : fmt::format("load a tile of {}, then `tile_convert({}, ...)`", name_of(held), name_of(tile.scalar)),
        {{buffer.span, "the buffer is declared here"}});
  }

  std::vector operands{buffer.pointer};
  for (const char* member : kViewMembers)
    operands.push_back(materialize(context, {member_of(context, given.span, given, {member, given.span}), given.span}));
  const auto position = [&](size_t at, std::string_view what) {
    if (at >= call.arguments.size()) return context.builder.u32(0);
    const Operand& number = call.arguments[at];
    // A tile may start before its view.
    const Item item =
        number.item.is<Integer>() ? convert(context, number, Scalar::U32) : expect_unsigned(context, number, what);
    return materialize(context, {item, number.span});
  };
  operands.append_range(
      std::array{position(4, "a tile's layer"), position(2, "a tile's row"), position(3, "a tile's column")});
  return operands;
}

Item load(const Call& call) {
  const ir::TypeId type = wanted_tile(call);
  std::vector<ir::ValueId> operands = place_in_view(call, call.context.module[type], false);
  return Runtime{
      call.context.code(call.span).append({.op = Op::TileLoad, .type = type, .operands = std::move(operands)})};
}

Item store(const Call& call) {
  Context& context = call.context;
  std::vector<ir::ValueId> operands = place_in_view(call, expect_tile(context, call.arguments[0], call.name), true);
  operands.push_back(materialize(context, call.arguments[0]));
  context.code(call.span).append(
      {.op = Op::TileStore, .type = context.module.types.none(), .operands = std::move(operands)});
  return Nothing{};
}

/// An operation whose operands are all of the call's arguments.
Item emit(const Call& call, Op op, ir::TypeId type, uint64_t immediate = 0) {
  ir::Value made{.op = op, .type = type, .immediate = immediate};
  for (const Operand& argument : call.arguments) made.operands.push_back(materialize(call.context, argument));
  return Runtime{call.context.code(call.span).append(std::move(made))};
}

Item mul_add(const Call& call) {
  Context& context = call.context;
  const Scalar a = expect_tile(context, call.arguments[0], call.name).scalar;
  const Scalar b = expect_tile(context, call.arguments[1], call.name).scalar;
  const Scalar sum = expect_tile(context, call.arguments[2], call.name).scalar;
  if (a != b || !is_float(a)) {
    context.fault(
        call.span,
        fmt::format("`{}` multiplies tiles of one float type, not {} and {}", call.name, name_of(a), name_of(b)),
        "convert with `tile_convert`");
  }
  if (sum != Scalar::F32) {
    context.fault(call.arguments[2].span, fmt::format("`{}` adds to a tile of f32, not of {}", call.name, name_of(sum)),
                  "keep the sum in f32, and convert it when it is stored");
  }
  check_product(call);
  refuse_unordered_sum(call);
  return emit(call, Op::TileMulAdd, context.type_of(call.arguments[2].item));
}

Item transpose(const Call& call) {
  const ir::Type& tile = expect_tile(call.context, call.arguments[0], call.name);
  return emit(call, Op::TileTranspose, call.context.module.types.tile(tile.scalar, tile.columns, tile.count));
}

template <ir::Reduction Kind>
Item reduce(const Call& call) {
  const ir::Type& tile = expect_tile(call.context, call.arguments[0], call.name);
  if (Kind == ir::Reduction::Sum && is_float(tile.scalar)) refuse_unordered_sum(call);
  return emit(call, Op::TileReduce, call.context.module.types.tile(tile.scalar, tile.count, 1),
              std::to_underlying(Kind));
}

constexpr auto kBuiltins = std::to_array<Special>({
    {"shader.tile", "Scalar, rows, columns", 3, 3, tile_type},
    {"tile_view", "buffer, rows, columns, row_stride[, layers, layer_stride]", 4, 6, view},
    {"tile_fill", "Type, x", 2, 2,
     [](const Call& call) { return fill_tile(call.context, call.span, wanted_tile(call), call.arguments[1]); }},
    {"tile_load", "Type, view, row, column[, layer]", 4, 5, load},
    {"tile_store", "tile, view, row, column[, layer]", 4, 5, store},
    {"tile_mul_add", "a, b, c", 3, 3, mul_add},
    {"tile_transpose", "tile", 1, 1, transpose},
    {"tile_convert", "Scalar, tile", 2, 2,
     [](const Call& call) {
       return convert_tile(call.context, call.span, call.arguments[1], tile_scalar(call, call.arguments[0]));
     }},
    {"tile_row_sum", "tile", 1, 1, reduce<ir::Reduction::Sum>},
    {"tile_row_max", "tile", 1, 1, reduce<ir::Reduction::Max>},
    {"tile_row_min", "tile", 1, 1, reduce<ir::Reduction::Min>},
});

}  // namespace

std::span<const Special> tile_builtins() { return kBuiltins; }

}  // namespace spate::dsl
