#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {

Item Evaluator::evaluate(const syntax::Expression& expression, Filter wanted) {
  const Span& span = expression.span;
  const Restore deeper = descend(span);
  return std::visit(
      [&]<typename Node>(const Node& node) -> Item {
        if constexpr (std::same_as<Node, syntax::Name>) {
          return shown(span, lookup({node.text, span}, wanted));
        } else if constexpr (std::same_as<Node, syntax::Boolean>) {
          return literal_from(node.value);
        } else if constexpr (std::same_as<Node, syntax::String>) {
          return Text{node.value};
        } else if constexpr (std::same_as<Node, syntax::Function>) {
          return Function{&node, scope_};
        } else if constexpr (std::same_as<Node, syntax::If>) {
          return choose(node, span, Use::Value);
        } else if constexpr (std::same_as<Node, syntax::Call>) {
          return visit(node, expression);
        } else {
          return visit(node, span);
        }
      },
      expression.node);
}

Restore<uint32_t> Evaluator::descend(const Span& span) {
  context_.spend(span);
  if (depth_ >= limits::kEvaluationNesting) {
    context_.exhaust(
        span, fmt::format("expressions, calls and definitions are nested too deeply here; the limit is {} levels",
                          limits::kEvaluationNesting));
  }
  return {depth_, depth_ + 1};
}

Operand Evaluator::value(const syntax::Expression& expression) {
  return {read(context_, {evaluate(expression), expression.span}), expression.span};
}

ir::TypeId Evaluator::type(const syntax::Expression& expression) {
  const auto is_type = [](const Item& item) { return item.is<ir::TypeId>(); };
  return expect_type(context_, {evaluate(expression, is_type), expression.span});
}

Item Evaluator::condition(const syntax::Expression& expression) {
  return expect(context_, value(expression), context_.module.types.scalar(Scalar::Bool), "a condition");
}

Item Evaluator::visit(const syntax::Broken& /*broken*/, const Span& /*span*/) { context_.abandon(); }

Item Evaluator::visit(const syntax::Number& number, const Span& span, bool negated) {
  Item item;
  if (const auto* whole = std::get_if<uint64_t>(&number.value)) {
    const auto origin = number.is_hex ? Integer::Origin::BitPattern : Integer::Origin::Written;
    item = Integer{negated ? -Wide{*whole} : Wide{*whole}, origin};
  } else {
    item = Real::from(std::get<double>(number.value));
  }
  return number.suffix ? conform(context_, {item, span}, {*number.suffix, 1}).item : item;
}

Item Evaluator::visit(const syntax::Unary& unary, const Span& span) {
  // Taken as one literal, since i32 doesn't hold the 2147483648 of `-2147483648i`.
  const auto* number = unary.operand->as<syntax::Number>();
  if (number != nullptr && number->suffix == Scalar::I32 && unary.which.op == ir::Op::Negate) {
    return visit(*number, span, true);
  }
  return operate(context_, span, unary.which.op, unary.which.word.text, {value(*unary.operand)});
}

Item Evaluator::visit(const syntax::Chain& chain, const Span& /*span*/) {
  Operand left = value(*chain.first);
  for (const syntax::Chain::Link& link : chain.links) {
    const syntax::Word& symbol = link.which.word;
    const Span whole = syntax::join(left.span.line == symbol.span.line ? left.span : symbol.span, link.operand->span);
    if (link.which.short_circuits) {
      left.item = short_circuit(left, link, whole);
    } else {
      left.item = operate(context_, whole, link.which.op, symbol.text, {left, value(*link.operand)});
    }
    left.span = whole;
  }
  return left.item;
}

Item Evaluator::visit(const syntax::Range& /*range*/, const Span& span) {
  context_.fault(span, "a range can only stand in a `for`");
}

Item Evaluator::visit(const syntax::Member& member, const Span& span) {
  // `mod` is also a builtin, and may be a local.
  Item whole = evaluate(*member.whole);
  if (whole.is<Builtin>() && whole.as<Builtin>()->name == "mod") whole = Namespace{scope_.unit, "mod"};
  const syntax::Word& name = member.name;
  if (context_.observer != nullptr) context_.observer->opened(context_, name.span, whole);
  if (const auto* object = whole.as<const Object*>()) return shown(name.span, field(**object, name));
  if (const auto* names = whole.as<Namespace>()) return shown(name.span, namespace_member(*names, name));
  return shown(name.span, member_of(context_, span, {whole, member.whole->span}, name));
}

Item Evaluator::visit(const syntax::Index& index, const Span& span) {
  const Operand whole{evaluate(*index.whole), index.whole->span};
  return element_of(context_, span, whole, value(*index.index));
}

Item Evaluator::visit(const syntax::List& list, const Span& /*span*/) {
  std::vector<Item> elements;
  for (const syntax::Expression* element : list.elements) {
    elements.push_back(value(*element).item);
    if (elements.back().is_known()) continue;
    context_.fault(element->span, "a list holds only constants", "`array(a, b, c)` holds run-time values");
  }
  return List{context_.keep(std::move(elements))};
}

}  // namespace spate::dsl
