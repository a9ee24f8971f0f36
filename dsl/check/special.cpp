#include "spate/dsl/check/special.hpp"

#include <fmt/format.h>

namespace spate::dsl {

void refuse_unordered_sum(const Call& call) {
  if (call.context.module.float_mode != FloatMode::Exact) return;
  call.context.fault(call.span, fmt::format("`{}` adds in no fixed order, which `precise_math` forbids", call.name),
                     "write the sum as a loop, or leave out `precise_math`");
}

void check_product(const Call& call) {
  Context& context = call.context;
  const auto type = [&](size_t at) -> const ir::Type& {
    return context.module[context.type_of(call.arguments[at].item)];
  };
  const auto sides = [&](size_t at) { return fmt::format("[{}, {}]", type(at).count, type(at).columns); };
  const auto note = [&](size_t at) {
    return Note{call.arguments[at].span, "this is " + context.describe(call.arguments[at].item)};
  };
  if (type(0).columns != type(1).count) {
    const bool transposed = type(1).kind == ir::TypeKind::Tile && type(0).columns == type(1).columns;
    context.fault(call.span, fmt::format("`{}` can't multiply {} by {}", call.name, sides(0), sides(1)),
                  transposed ? "`tile_transpose(...)` of the second would fit"
                             : "the first needs as many columns as the second has rows",
                  {note(0), note(1)});
  }
  if (type(2).count != type(0).count || type(2).columns != type(1).columns) {
    context.fault(call.arguments[2].span, fmt::format("the product of {} and {} is [{}, {}], but this is {}", sides(0),
                                                      sides(1), type(0).count, type(1).columns, sides(2)));
  }
}

}  // namespace spate::dsl
