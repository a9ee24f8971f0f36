#include "spate/dsl/check/runs.hpp"

#include <fmt/format.h>

#include "spate/compiler/ir/typing.hpp"
#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/values.hpp"

namespace spate::dsl {
namespace {

using ir::kLongestRun;

/// The type of a run of `count` elements that starts at the place.
ir::TypeId run_type(Context& context, const Operand& first, uint32_t count) {
  ir::Module& module = context.module;
  const auto* place = first.item.as<Place>();
  const ir::Value* element = place != nullptr && place->swizzle.empty() ? &module[place->pointer] : nullptr;
  const bool in_memory =
      element != nullptr && element->op == ir::Op::Element && module[element->type].space != ir::Space::Function;
  const ir::Type* array = in_memory ? &module[module.type_of(element->operands[0]).element] : nullptr;
  if (array == nullptr || array->kind != ir::TypeKind::Array) {
    context.fault(first.span, "a run starts at an element of a buffer or of a workgroup array",
                  "write the first element, as in `self.x[i]`");
  }
  const uint64_t index = module.constant_bits(element->operands[1]).value_or(0);
  if (index % count != 0) {
    context.fault(first.span, fmt::format("a run of {0} starts at a multiple of {0}, not at {1}", count, index));
  }
  if (array->count != 0 && index + count > array->count) {
    context.fault(first.span,
                  fmt::format("a run of {} from index {} doesn't fit in an array of {}", count, index, array->count));
  }
  return module.types.array(array->element, count);
}

}  // namespace

Item load_run(Context& context, const Span& span, const Operand& first, const Operand& count) {
  const ir::TypeId type = run_type(context, first, expect_count(context, count, "a run's length", 1, kLongestRun));
  return Runtime{
      context.code(span).append({.op = ir::Op::LoadRun, .type = type, .operands = {first.item.as<Place>()->pointer}})};
}

Item store_run(Context& context, const Span& span, const Operand& first, const Operand& values) {
  const ir::TypeId given = type_alone(context, values);
  const uint32_t count = context.module[given].count;
  if (context.module[given].kind != ir::TypeKind::Array || count > kLongestRun) {
    context.fault(values.span, fmt::format("`store_run` takes an array of up to {} elements, not {}", kLongestRun,
                                           context.name_of(given)));
  }
  const Item run = expect(context, values, run_type(context, first, count), "the run");
  const ir::ValueId pointer = writable_place(context, first).pointer;
  const ir::ValueId stored = materialize(context, {run, values.span});
  context.code(span).append(
      {.op = ir::Op::StoreRun, .type = context.module.types.none(), .operands = {pointer, stored}});
  return Nothing{};
}

}  // namespace spate::dsl
