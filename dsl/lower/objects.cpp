#include <ranges>
#include <set>

#include <fmt/format.h>

#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"

namespace spate::dsl {

Item Evaluator::constant(const syntax::Expression& expression, const Scope& scope) {
  const Restore in_scope(scope_, scope);
  const Restore in_no_function(context_.site, Site{});
  const Restore in_no_block(context_.builder.block, ir::BlockId{});
  const Restore in_no_frame(frame_, Frame{});
  const uint32_t faults = context_.faults();
  const Item item = value(expression).item;
  if (context_.faults() != faults) context_.abandon();
  return item;
}

Item Evaluator::memoized(Memo& memo, const syntax::Word& use, const std::function<Item()>& compute) {
  if (memo.in_progress) context_.fault(use.span, fmt::format("the value of `{}` depends on itself", use.text));
  if (memo.item) return *memo.item;
  if (memo.failed) context_.abandon();
  const Restore busy(memo.in_progress, true);
  memo.failed = !context_.is_quiet();
  memo.item = compute();
  return *memo.item;
}

/// Oldest first, so that a line of bases of any length needs no deep recursion.
void Evaluator::evaluate_bases(const Definition& derived) {
  std::vector<std::pair<const Definition*, Span>> bases;
  for (const Definition* child = &derived;;) {
    const auto* object = child->source->value->as<syntax::Object>();
    const auto* name = object != nullptr && object->base != nullptr ? object->base->as<syntax::Name>() : nullptr;
    const Definition* base = name != nullptr ? child->unit->find(name->text, child->position) : nullptr;
    if (base == nullptr || base->position >= child->position || definitions_.contains(base)) break;
    if (overridden(base) != base) break;
    bases.emplace_back(base, object->base->span);
    child = base;
  }
  for (const auto& [base, use] : std::views::reverse(bases)) definition(*base, use);
}

Item Evaluator::definition(const Definition& defined, const Span& use) {
  const syntax::Definition& source = *defined.source;
  const Scope scope{defined.unit, defined.position};
  return memoized(definitions_[&defined], {syntax::text_of(use), use}, [&]() -> Item {
    const Restore in_no_field(tunables_.field, std::string_view());
    const auto* word = source.value->as<syntax::Name>();
    if (defined.from_command_line && word != nullptr) {
      const Restore in_scope(scope_, scope);
      return find_provided({word->text, source.span}).value_or(Text{word->text});
    }
    evaluate_bases(defined);
    const Item item = constant(*source.value, scope);
    if (source.type == nullptr) return shown(source.span, item);
    const ir::TypeId declared = type_in(scope, *source.type);
    return shown(source.span, expect(context_, {item, source.value->span}, declared, fmt::format("`{}`", source.name)));
  });
}

void Evaluator::assume(const Object& object, std::string_view name, const Item& value) {
  fields_[{&object, name}] = {.item = value};
}

Item Evaluator::field(const Object& object, const syntax::Word& use) {
  const Field* found = object.find(use.text);
  if (found == nullptr && !fields_.contains({&object, use.text})) refuse_field(object, use);
  return memoized(fields_[{&object, use.text}], use, [&] {
    Scope scope = found->scope;
    scope.self = &object;
    const Restore in_field(tunables_.field, &object == context_.kernel ? found->name.text : std::string_view());
    Item item = constant(*found->value, scope);
    if (auto* method = std::get_if<Function>(&item.value)) method->scope.self = &object;
    auto* resource = std::get_if<Resource>(&item.value);
    if (resource != nullptr && resource->name.empty() && &object == context_.kernel) resource->name = found->name.text;
    return shown(found->name.span, item);
  });
}

void Evaluator::refuse_field(const Object& object, const syntax::Word& use) {
  if (object.broken) context_.abandon();
  std::vector<std::string> names;
  for (const Field& known : object.fields()) names.emplace_back(known.name.text);
  std::string owner = object.source.name.empty() ? "this object" : fmt::format("`{}`", object.source.name);
  if (&object == context_.kernel) owner = fmt::format("the kernel `{}`", context_.kernel_key);
  context_.fault(use.span, fmt::format("{} has no field `{}`", owner, use.text), suggest(use.text, names));
}

const Object& Evaluator::expect_object(const Operand& operand, std::string_view action) {
  const auto* object = operand.item.as<const Object*>();
  if (object == nullptr) {
    context_.fault(operand.span,
                   fmt::format("only an object can be {}, but this is {}", action, context_.describe(operand.item)));
  }
  context_.spend(operand.span, (*object)->fields().size() / 4);
  return **object;
}

std::vector<NamedOperand> Evaluator::named_operands(const syntax::Object& written, bool are_types) {
  if (written.broken) context_.abandon();
  std::vector<NamedOperand> operands;
  for (const auto& [name, expression] : written.fields) {
    if (name.text.empty()) context_.fault(expression->span, "a struct's members can't be spliced");
    operands.push_back({name, are_types ? Operand{type(*expression), expression->span} : value(*expression)});
    shown(name.span, operands.back().operand.item);
  }
  return operands;
}

Item Evaluator::visit(const syntax::Object& written, const Span& span) {
  Object made(written, span);
  if (written.base != nullptr) {
    const Operand base = value(*written.base);
    if (const auto* keyword = base.item.as<Builtin>(); keyword != nullptr && keyword->name == "struct") {
      return struct_type(context_, {written.name.empty() ? "Struct" : written.name, span},
                         named_operands(written, true));
    }
    const auto* structure = base.item.as<ir::TypeId>();
    if (structure != nullptr && context_.module[*structure].kind == ir::TypeKind::Struct) {
      return construct_by_name(context_, span, *structure, named_operands(written, false));
    }
    made.inherit({&expect_object(base, "derived from"), base.span});
  }
  context_.spend(span, written.fields.size() / 4);
  std::set<std::string_view> own;
  for (const auto& [name, expression] : written.fields) {
    if (name.text.empty()) {
      made.inherit({&expect_object(value(*expression), "spliced"), expression->span});
      continue;
    }
    if (!own.insert(name.text).second) {
      context_.warn(name.span, fmt::format("the field `{}` is set twice; this value replaces the first", name.text));
    }
    made.set({name, expression, scope_});
  }
  return static_cast<const Object*>(&objects_.emplace_back(std::move(made)));
}

}  // namespace spate::dsl
