#include <utility>

#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"

namespace spate::dsl {

Operand Evaluator::block(const syntax::Block& written, Use use) {
  const Restore locals(scope_.locals);
  Operand last{Nothing{}, written.end};
  for (const syntax::Statement* next : written.statements) {
    if (!frame_.reachable) break;
    last = {statement(*next, next == written.statements.back() ? use : Use::Discard), next->span};
  }
  return last;
}

Item Evaluator::statement(const syntax::Statement& written, Use use) {
  const Restore deeper = descend(written.span);
  const auto of_expression = [&](const syntax::Expression& expression) -> Item {
    if (const auto* choice = expression.as<syntax::If>()) return choose(*choice, expression.span, use);
    const Item item = value(expression).item;
    if (use != Use::Discard) return item;
    if (expression.as<syntax::Call>() == nullptr) {
      const std::string_view text = syntax::text_of(expression.span);
      context_.warn(expression.span, "this value is not used",
                    text.starts_with('(') || text.starts_with('[')
                        ? "a bracket calls or indexes only when it touches what is before it"
                        : "");
    }
    return Nothing{};
  };
  try {
    return std::visit(
        [&]<typename Node>(const Node& node) -> Item {
          if constexpr (std::same_as<Node, const syntax::Expression*>) {
            return of_expression(*node);
          } else if constexpr (std::same_as<Node, syntax::Block>) {
            return block(node, use).item;
          } else {
            run(node, written.span);
            return Nothing{};
          }
        },
        written.node);
  } catch (const Jumped&) {
    return Nothing{};
  } catch (const Abandoned&) {
    // A constant has nothing more to check, and without this statement its value would be wrong.
    if (context_.in_constant()) throw;
    if (const auto* let = std::get_if<syntax::Let>(&written.node)) bind(let->name, std::nullopt);
    if (std::holds_alternative<syntax::Jump>(written.node) && frame_.branches == 0) frame_.reachable = false;
    return Nothing{};
  }
}

void Evaluator::run(const syntax::Let& let, const Span& span) {
  const ir::TypeId declared = let.type != nullptr ? type(*let.type) : ir::TypeId{};
  Operand initial = let.value != nullptr ? value(*let.value) : Operand{zero_of(context_, declared), span};
  if (declared) initial.item = expect(context_, initial, declared, fmt::format("`{}`", let.name.text));
  if (declared && initial.item.is<Runtime>()) initial.item = Runtime{initial.item.as<Runtime>()->id};
  if (let.is_mutable && context_.in_constant()) {
    context_.fault(span, "a constant can't be computed with a `var`", "use `let`, `if` and `return`");
  }
  bind(let.name, let.is_mutable ? make_variable(context_, let.name, initial, true) : held(let.name, initial));
}

void Evaluator::refuse_if_immutable(const syntax::Expression& target, const Item& item) {
  if (item.is<Place>() && item.as<Place>()->writable) return;
  const syntax::Expression* root = &target;
  while (root->as<syntax::Member>() != nullptr || root->as<syntax::Index>() != nullptr) {
    root = root->as<syntax::Member>() != nullptr ? root->as<syntax::Member>()->whole : root->as<syntax::Index>()->whole;
  }
  const auto* name = root->as<syntax::Name>();
  const Binding* local = name != nullptr ? find_local({name->text, root->span}, scope_.locals) : nullptr;
  if (local == nullptr || local->item->is<Resource>() || local->item->is<const Object*>()) return;
  if (local->item->is<Place>() && local->item->as<Place>()->writable) {
    if (local->owner == context_.site.function) return;
    context_.fault(target.span, fmt::format("the function of `tile_map` can't assign to `{}`", name->text),
                   "it only reads the variables around it; `tile_row_sum` and its kin combine elements",
                   {{local->name.span, "it is declared here"}});
  }
  context_.fault(target.span, fmt::format("`{}` is immutable", name->text),
                 "a `let`, a parameter and a loop's counter keep their value; declare a `var`",
                 {{local->name.span, "it is declared here"}});
}

void Evaluator::run(const syntax::Assignment& assignment, const Span& span) {
  const Operand target{evaluate(*assignment.target), assignment.target->span};
  refuse_if_immutable(*assignment.target, target.item);
  writable_place(context_, target);
  if (!assignment.which) {
    write(context_, target, value(*assignment.value));
    return;
  }
  const Operand before{read(context_, target), target.span};
  const syntax::Operator& which = *assignment.which;
  write(context_, target,
        {operate(context_, span, which.op, which.word.text, {before, value(*assignment.value)}), span});
}

void Evaluator::run(const syntax::Jump& jump, const Span& span) {
  if (jump.op != ir::Op::Return) {
    leave_turn(jump.op, span);
    return;
  }
  if (frame_.name.empty()) context_.fault(span, "`return` is outside any function");
  leave_function(jump.value != nullptr ? value(*jump.value) : Operand{Nothing{}, span}, span);
}

void Evaluator::leave_function(const Operand& result, const Span& span) {
  const ir::TypeId none = context_.module.types.none();
  const bool gives_value = !result.item.is<Nothing>();
  if (gives_value && frame_.is_entry) context_.fault(result.span, "`main` returns no value", "write it to a buffer");
  Item item = result.item;
  if (!frame_.result && item.adapts()) {
    ir::TypeId first;
    for (const RuledOut& dead : std::exchange(frame_.ruled_out, {})) {
      if (!first) first = rehearse(dead, Use::Discard);
    }
    item = typed_like(result, first);
  } else if (frame_.result) {
    const std::string_view origin =
        frame_.result_is_declared ? "its result type is declared here" : "its first `return` fixes the result type";
    std::vector<Note> notes{{frame_.result_span, std::string(origin)}};
    if (gives_value && frame_.result == none) {
      context_.fault(result.span, fmt::format("`{}` returns no value elsewhere", frame_.name), "", notes);
    }
    if (frame_.result != none) {
      item = expect(context_, result, frame_.result, fmt::format("the result of `{}`", frame_.name), notes);
    }
  }

  const bool is_sole = frame_.branches == 0 && !frame_.may_have_jumped;
  if (is_sole && item.is_known()) {
    frame_.sole_result = settle(item);
  } else {
    if (!frame_.result) {
      frame_.result = gives_value ? type_alone(context_, {item, result.span}) : none;
      frame_.result_span = span;
    }
    const ir::ValueId id = gives_value ? materialize(context_, {item, result.span}) : ir::ValueId{};
    context_.code(span).jump(ir::Op::Return, id);
    frame_.may_have_jumped = true;
  }
  frame_.reachable = false;
}

}  // namespace spate::dsl
