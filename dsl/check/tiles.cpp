#include "spate/dsl/check/tiles.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl {
namespace {

using ir::Op;

/// Gives the map a function whose value `compute` works out from the arguments, each tile replaced by its element.
Item map_with(Context& context, Map map, std::string name, std::vector<Operand> arguments,
              const std::function<Item(std::vector<Operand>)>& compute) {
  ir::Module& module = context.module;
  const ir::TypeId index = module.types.scalar(Scalar::U32);
  std::vector<ir::Member> parameters{{"row", index}, {"column", index}};
  for (const ir::ValueId operand : map.operands) {
    const ir::Type& type = module.type_of(operand);
    parameters.push_back(
        {"", type.kind == ir::TypeKind::Tile ? module.types.scalar(type.scalar) : module[operand].type});
  }
  map.function = context.code(map.span).add_function(std::move(name), parameters, module.types.none());
  size_t next = 2;
  for (Operand& argument : arguments) {
    if (argument.item.is_known() && !is_tile(context, argument.item)) continue;
    argument.item = Runtime{module[map.function].parameters[next++], argument.item.adapts()};
  }
  {
    const ir::BlockId body = module[map.function].body;
    const Restore in_function(context.site, {map.function, body});
    const Restore in_block(context.builder.block, body);
    const ir::ValueId result = materialize(context, {compute(std::move(arguments)), map.span});
    module[map.function].result = module[result].type;
    context.code(map.span).jump(Op::Return, result);
  }
  return finish_map(context, std::move(map));
}

}  // namespace

bool is_tile(Context& context, const Item& item) {
  const ir::TypeId type = context.type_of(item);
  return type && context.module[type].kind == ir::TypeKind::Tile;
}

const ir::Type& expect_tile(Context& context, const Operand& operand, std::string_view what) {
  if (is_tile(context, operand.item)) return context.module[context.type_of(operand.item)];
  const auto* type = operand.item.as<ir::TypeId>();
  const bool is_its_type = type != nullptr && context.module[*type].kind == ir::TypeKind::Tile;
  context.fault(operand.span, fmt::format("`{}` takes a tile here, not {}", what, context.describe(operand.item)),
                is_its_type ? fmt::format("`tile_fill({}, 0)` makes one", syntax::text_of(operand.span)) : "");
}

Item convert_tile(Context& context, const Span& span, const Operand& tile, Scalar to) {
  const ir::Type& from = expect_tile(context, tile, "tile_convert");
  if ((ir::set_of(to) & ir::kTileScalars) == 0) {
    context.fault(span, fmt::format("a tile holds floats, i32 or u32, not {}", name_of(to)));
  }
  const ir::ValueId source = materialize(context, tile);
  return Runtime{context.code(span).fold_or_append(
      {.op = Op::TileConvert, .type = context.module.types.tile(to, from.count, from.columns), .operands = {source}})};
}

Map begin_map(Context& context, const Span& span, std::string_view what, std::span<const Operand> arguments) {
  Map map{.span = span};
  const Operand* widest = nullptr;
  for (const Operand& argument : arguments) {
    const ir::TypeId id = context.type_of(argument.item);
    if (!is_tile(context, argument.item)) {
      if (id && ir::holds_matrix_or_tile(context.module, id)) expect_tile(context, argument, what);
      if (!argument.item.is_known()) map.operands.push_back(materialize(context, argument));
      continue;
    }
    const ir::Type& tile = context.module[id];
    const bool columns_fit = tile.columns == map.columns || tile.columns == 1 || map.columns == 1;
    if (widest != nullptr && (tile.count != map.rows || !columns_fit)) {
      context.fault(span,
                    fmt::format("`{}` can't pair the elements of [{}, {}] and [{}, {}]", what, map.rows, map.columns,
                                tile.count, tile.columns),
                    "tiles must have one shape, except that a tile of one column serves every column",
                    {{widest->span, "this is " + context.describe(widest->item)},
                     {argument.span, "this is " + context.describe(argument.item)}});
    }
    if (tile.columns > map.columns) widest = &argument;
    map.rows = tile.count;
    map.columns = std::max(map.columns, tile.columns);
    map.operands.push_back(materialize(context, argument));
  }
  return map;
}

Item finish_map(Context& context, Map map) {
  const ir::TypeId element = context.module[map.function].result;
  const ir::Type& type = context.module[element];
  if (type.kind != ir::TypeKind::Scalar || (ir::set_of(type.scalar) & ir::kTileScalars) == 0) {
    const bool is_bool = type.kind == ir::TypeKind::Scalar && type.scalar == Scalar::Bool;
    context.fault(
        map.span,
        fmt::format("this gives {} for each element, but a tile holds floats, i32 or u32",
                    type.kind == ir::TypeKind::Void ? "no value" : context.name_of(element)),
        is_bool ? "choose inside a map: `tile_map(fn(row, column, v) { if v < 0 { 0 } else { v } }, t)`" : "");
  }
  return Runtime{context.code(map.span).append({.op = Op::TileMap,
                                                .type = context.module.types.tile(type.scalar, map.rows, map.columns),
                                                .operands = std::move(map.operands),
                                                .immediate = map.function.index})};
}

Item lift(Context& context, const Span& span, Op op, std::string_view name, std::vector<Operand> operands) {
  const ir::OpInfo& about = ir::info(op);
  if ((about.traits & (ir::kWrites | ir::kTogether)) != 0 || about.result() == 'S') {
    context.fault(span, fmt::format("`{}` doesn't work on tiles", name),
                  "`tile_row_sum`, `tile_row_max` and `tile_row_min` combine a tile's elements");
  }
  Map map = begin_map(context, span, name, operands);
  return map_with(context, std::move(map), std::string(about.name), std::move(operands),
                  [&](std::vector<Operand> elements) { return operate(context, span, op, name, std::move(elements)); });
}

Item fill_tile(Context& context, const Span& span, ir::TypeId tile, const Operand& scalar) {
  const ir::Type& type = context.module[tile];
  const Operand element{expect(context, scalar, context.module.types.scalar(type.scalar), "the tile's elements"),
                        scalar.span};
  const auto* constant = element.item.as<ir::Literal>();
  if (constant != nullptr && constant->bits[0] == 0) return Runtime{context.code(span).zero(tile)};
  Map map{.span = span, .rows = type.count, .columns = type.columns};
  if (constant == nullptr) map.operands = {materialize(context, element)};
  return map_with(context, std::move(map), "fill", {element},
                  [](std::vector<Operand> elements) { return elements[0].item; });
}

}  // namespace spate::dsl
