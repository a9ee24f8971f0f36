#include <fmt/format.h>

#include "spate/dsl/syntax/parser.hpp"

namespace spate::dsl::syntax {

Block Parser::block(std::string_view purpose) {
  if (at("=")) expected(fmt::format("`{{` {}", purpose), "`==` compares");
  const auto nested = nest();
  if (!tokens_[at_].starts_item) tokens_[at_].role = Role::Body;
  expect("{", purpose);
  Block made;
  items([&] { made.statements.push_back(statement()); });
  made.end = take().span;
  return made;
}

const Statement* Parser::statement() {
  Statement made{.span = peek().span};
  if (at("let") || at("var")) {
    made.node = binding();
  } else if (at("for") || (at("unroll") && peek(1).text == "for" && !peek(1).starts_line)) {
    made.node = counted_loop();
  } else if (accept("while")) {
    const Expression* condition = expression({.brace = false});
    made.node = While{condition, block("after the condition")};
  } else if (accept("loop")) {
    made.node = While{.body = block("after `loop`")};
  } else if (at("return") || at("break") || at("continue")) {
    made.node = jump();
  } else if (at("{")) {
    made.node = block("");
  } else if (at("const") && peek(1).kind == TokenKind::Name && !peek(1).starts_line && peek(2).text == "=") {
    expected("`let` or `var`", "a `let` of a constant is known at compile time");
  } else if (at("else") || at("elif")) {
    refuse({.span = made.span, .message = fmt::format("this `{}` follows no `if`", peek().text)});
  } else {
    made.node = expression_or_assignment();
  }
  made.span = join(made.span, last().span);
  return &file_.statements.emplace_back(std::move(made));
}

Let Parser::binding() {
  Let made{.is_mutable = take().text == "var"};
  if (at("mut") && peek(1).kind == TokenKind::Name) expected("a name", "a variable is declared with `var`");
  made.name = new_name("a name");
  if (accept(":")) made.type = type_annotation();
  if (made.is_mutable && made.type != nullptr && !at("=")) return made;
  expect("=", "and a value");
  made.value = named_value(made.name.text, {.brace_on_next_line = false});
  return made;
}

For Parser::counted_loop() {
  For made{.unrolled = accept("unroll")};
  take();
  if (at("(")) expected("the counter's name", "a loop is written `for i in 0..n { ... }`");
  made.name = new_name("the counter's name");
  expect("in", "after the counter's name");
  const auto* range = expression({.brace = false, .range = true})->as<Range>();
  if (range == nullptr) expected("`..`", "`for` takes a range, such as `0..n`");
  made.range = *range;
  made.body = block("after the range");
  return made;
}

Jump Parser::jump() {
  const std::string_view keyword = take().text;
  if (keyword != "return") return {.op = keyword == "break" ? ir::Op::Break : ir::Op::Continue};
  if (peek().starts_line || at("}") || at(";") || at(",")) return {};
  return {.value = expression({.brace_on_next_line = false})};
}

decltype(Statement::node) Parser::expression_or_assignment() {
  constexpr Allowed kInCode{.brace_on_next_line = false};
  if (at("if")) {
    // What follows a statement's `if` starts afresh, unless only a binary operator could stand there.
    Expression* choice = conditional();
    const Restore place(allowed_, kInCode);
    return at("-") ? choice : binary(0, choice);
  }
  const Expression* first = expression(kInCode);
  const std::optional<Operator> which = compound_assignment();
  if (!which && !at("=")) return first;
  take();
  return Assignment{first, which, expression(kInCode)};
}

}  // namespace spate::dsl::syntax
