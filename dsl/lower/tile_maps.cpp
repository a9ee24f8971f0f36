#include <fmt/format.h>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/tiles.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {
namespace {

void refuse_effects(Context& context, ir::FunctionId root) {
  const ir::Module& module = context.module;
  for (const ir::FunctionId function : ir::reached_functions(module, root)) {
    context.spend(module[function].span);
    ir::walk(module, module[function].body, [&](ir::ValueId id) {
      const std::string_view deed = ir::forbidden_in_map(module, module[id]);
      if (deed.empty()) return;
      context.fault(module[id].span, fmt::format("the function of `tile_map` can't {}", deed),
                    "any invocation may run it for any element, so it may only read buffers and uniforms, and compute");
    });
  }
}

}  // namespace

/// The function of a `tile_map` while it is walked, and the run-time values that it has taken from around it.
struct Evaluator::Closure {
  Map map;
  ir::FunctionId outer;
  ir::BlockId call_site;
  std::map<const Binding*, Item> captured;
};

std::optional<Item> Evaluator::capture(const Binding& binding, const Span& use) {
  if (closure_ == nullptr || context_.site.function != closure_->map.function || binding.owner != closure_->outer)
    return std::nullopt;
  if (const auto known = closure_->captured.find(&binding); known != closure_->captured.end()) return known->second;

  ir::Module& module = context_.module;
  const Restore elsewhere(context_.builder.block, closure_->call_site);
  const auto* variable = binding.item->as<Place>();
  const ir::ValueId outside =
      variable != nullptr ? context_.code(use).load(variable->pointer) : binding.item->as<Runtime>()->id;
  if (ir::holds_matrix_or_tile(module, module[outside].type)) {
    context_.fault(use,
                   fmt::format("`{}` is {}, but this function sees single elements", binding.name.text,
                               context_.describe(*binding.item)),
                   "give a tile to `tile_map` as one more argument, and take its element as one more parameter",
                   {{binding.name.span, "it is declared here"}});
  }
  const ir::ValueId inside = module.values.add({.op = ir::Op::Parameter, .type = module[outside].type, .span = use});
  module[closure_->map.function].parameters.push_back(inside);
  closure_->map.operands.push_back(outside);
  context_.builder.block = context_.site.prologue;
  return closure_->captured[&binding] = held(binding.name, {Runtime{inside, binding.item->adapts()}, use});
}

Item Evaluator::map_tiles(std::vector<Operand> arguments, const Span& span) {
  expect_arguments(context_, span, "tile_map", arguments.size(), 2, limits::kParameters - 1);
  const Operand given = arguments[0];
  if (!given.item.is<Function>()) {
    context_.fault(given.span,
                   "`tile_map` takes a function first, not " +
                       (given.item.is<Builtin>() ? "a builtin" : context_.describe(given.item)),
                   "write `tile_map(fn(row, column, v) { ... }, t)`");
  }
  Function callee = *given.item.as<Function>();
  if (callee.source->broken) context_.abandon();
  if (callee.scope.self == nullptr) callee.scope.self = scope_.self;
  if (callee.source->parameters.size() != arguments.size() + 1) {
    context_.fault(given.span,
                   fmt::format("this function takes {}, but `tile_map` gives it {}",
                               counted(callee.source->parameters.size(), "argument"), arguments.size() + 1),
                   "it takes the row, the column, and then one for each further argument of `tile_map`");
  }

  ir::Module& module = context_.module;
  ir::Builder& code = context_.code(span);
  Closure closure{.map = begin_map(context_, span, "tile_map", std::span(arguments).subspan(1)),
                  .outer = context_.site.function,
                  .call_site = code.block};
  if (closure.map.rows == 0) expect_tile(context_, arguments[1], "tile_map");

  // Only the types of these stand-ins matter.
  arguments[0] = {Runtime{code.u32(0)}, given.span};
  arguments.insert(arguments.begin(), Operand(arguments[0]));
  std::vector<bool> baked;
  for (Operand& argument : arguments) {
    if (is_tile(context_, argument.item))
      argument.item = Runtime{code.zero(module.types.scalar(module[context_.type_of(argument.item)].scalar))};
    baked.push_back(argument.item.is_known());
  }
  check_arguments(callee, arguments, {"tile_map", span});
  run_map(callee, arguments, baked, closure);
  return finish_map(context_, std::move(closure.map));
}

void Evaluator::run_map(const Function& callee, std::span<const Operand> arguments, const std::vector<bool>& baked,
                        Closure& closure) {
  ir::Module& module = context_.module;
  const Span span = closure.map.span;
  if (closure_ != nullptr) context_.fault(span, "the function of `tile_map` can't work on tiles or matrices");
  const Restore capturing(closure_, &closure);
  const Trail step(context_, {span, "in this `tile_map`"});
  const uint32_t faults = context_.faults();
  const ir::FunctionId function = closure.map.function = {module.functions.size()};
  const Instance made = instantiate(callee, arguments, baked);
  if (context_.faults() != faults || !made.usable) context_.abandon();
  frame_.calls_below = std::max(frame_.calls_below, made.calls_below + 1);
  limit_calls(frame_.calls_below, span);

  if (made.known_result && !made.known_result->is<Nothing>()) {
    const Restore inside(context_.builder.block, module[function].body);
    const ir::ValueId result = materialize(context_, {*made.known_result, span});
    module[function].result = module[result].type;
    context_.code(span).jump(ir::Op::Return, result);
  }
  refuse_effects(context_, function);
}

}  // namespace spate::dsl
