#include <ranges>

#include "spate/dsl/check/observer.hpp"
#include "spate/dsl/lower/kernel.hpp"

namespace spate::dsl {

void Evaluator::sketch(const Function& callee) {
  if (callee.scope.unit != &context_.program.main() || context_.observer->has_entered(*callee.source)) return;
  std::vector<Operand> arguments;
  std::vector<bool> baked;
  for (const syntax::Function::Parameter& parameter : callee.source->parameters) {
    // With no type it holds nothing, and whatever uses it is abandoned.
    Item item;
    if (parameter.type != nullptr) {
      context_.quietly([&] { item = zero_of(context_, type_in(callee.scope, *parameter.type)); });
    }
    arguments.push_back({item, parameter.name.span});
    baked.push_back(item.is<Nothing>());
  }
  instantiate(callee, arguments, baked);
}

void KernelCompiler::explore_fields(const Object& object) {
  context_.kernel = &object;
  attempt([&] {
    const std::optional<Operand> field = own_field("dtype");
    if (field) context_.dtype = dtypes_of(*field)[0];
    if (context_.dtype) evaluator_.assume(object, "dtype", Text{*context_.dtype});
  });
  for (const Field& field : object.fields()) attempt([&] { declare(field); });
  attempt([&] { read_workgroup_size(); });
  // Callers mostly come last, and they know their callees' types.
  for (const Field& field : std::views::reverse(object.fields())) {
    attempt([&] {
      const Item item = own_field(field.name.text)->item;
      if (item.is<Function>()) evaluator_.sketch(*item.as<Function>());
    });
  }
}

void KernelCompiler::explore() try {
  context_.quietly([&] {
    const Item item = source_value();
    if (item.is<Function>()) evaluator_.sketch(*item.as<Function>());
    if (item.is<const Object*>()) explore_fields(**item.as<const Object*>());
  });
} catch (const Exhausted&) {
  return;
}

}  // namespace spate::dsl
