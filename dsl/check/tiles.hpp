#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "spate/dsl/check/context.hpp"

// What works on each element of tiles. The other builtins of tiles are in `tile_builtins`.
namespace spate::dsl {

bool is_tile(Context& context, const Item& item);

/// A tile, and not only its type; `what` names the builtin that wants it.
const ir::Type& expect_tile(Context& context, const Operand& operand, std::string_view what);
Item convert_tile(Context& context, const Span& span, const Operand& tile, Scalar to);

/// A tile's map while its function is built.
struct Map {
  Span span;
  uint32_t rows = 0;
  uint32_t columns = 0;
  ir::FunctionId function;
  std::vector<ir::ValueId> operands;  ///< One for each parameter after the row and the column.
};

/// Takes its shape from the tiles among the arguments, which must agree. All that isn't a known scalar, or some other
/// constant, becomes an operand.
Map begin_map(Context& context, const Span& span, std::string_view what, std::span<const Operand> arguments);
Item finish_map(Context& context, Map map);

/// An operator or a builtin on each element, where some operand is a tile.
Item lift(Context& context, const Span& span, ir::Op op, std::string_view name, std::vector<Operand> operands);
Item fill_tile(Context& context, const Span& span, ir::TypeId tile, const Operand& scalar);

}  // namespace spate::dsl
