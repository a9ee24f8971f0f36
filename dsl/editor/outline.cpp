#include "spate/dsl/editor/outline.hpp"

#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl::editor {

Outline::Outline(const Program& program) {
  for (const Unit& unit : program.units()) walk(unit);
}

const Mention* Outline::mention_at(const Unit& unit, uint32_t line, uint32_t column) const {
  const Mention* ending = nullptr;
  for (const Mention& mention : mentions_) {
    const Span& span = mention.word.span;
    if (span.file != unit.source || span.line != line || column < span.column) continue;
    if (column < span.column + span.length) return &mention;
    if (column == span.column + span.length) ending = &mention;
  }
  return ending;
}

const Mention* Outline::mention_of(const syntax::Expression& expression) const {
  const auto found = by_expression_.find(&expression);
  return found != by_expression_.end() ? found->second : nullptr;
}

const Declaration* Outline::declaration_of(const void* node) const { return by_node_.at(node); }

const Declaration* Outline::declare(const Declaration& made, const Surroundings& around, const void* node) {
  const Declaration* kept = &declarations_.emplace_back(made);
  mentions_.push_back({.word = made.name, .around = around, .declares = kept});
  if (node != nullptr) by_node_[node] = kept;
  return kept;
}

void Outline::bind(Declaration made, Surroundings& around) {
  made.previous = around.locals;
  around.locals = declare(made, around);
}

void Outline::walk(const Unit& unit) {
  for (size_t at = 0; at < unit.imported.size(); ++at) {
    const syntax::Import& line = unit.tree->imports[at];
    Declaration made{.kind = Declaration::Kind::Import, .name = {line.path, line.span}, .imported = unit.imported[at]};
    declare(made, {&unit});
    if (!line.alias) continue;
    made.name = *line.alias;
    declare(made, {&unit}, &line);
  }
  for (const Definition& definition : unit.definitions) {
    const syntax::Definition& source = *definition.source;
    const Surroundings around{&unit, definition.position};
    declare({Declaration::Kind::Definition, {source.name, source.span}, source.type, source.value}, around, &source);
    walk(source.type, around);
    walk(source.value, around);
  }
  walk(unit.tree->kernels, {&unit});
}

void Outline::walk(const syntax::Expression* expression, const Surroundings& around, const syntax::Expression* call) {
  // A run of members or calls may be of any length, and the compiler follows it no further either.
  if (expression == nullptr || depth_ > limits::kEvaluationNesting) return;
  const Restore deeper(depth_, depth_ + 1);
  const auto mention = [&](const syntax::Word& word, const syntax::Expression* whole) {
    by_expression_[expression] = &mentions_.emplace_back(word, around, nullptr, whole, call);
  };
  if (const auto* name = expression->as<syntax::Name>()) {
    mention({name->text, expression->span}, nullptr);
  } else if (const auto* member = expression->as<syntax::Member>()) {
    mention(member->name, member->whole);
    walk(member->whole, around);
  } else if (const auto* unary = expression->as<syntax::Unary>()) {
    walk(unary->operand, around);
  } else if (const auto* chain = expression->as<syntax::Chain>()) {
    walk(chain->first, around);
    for (const syntax::Chain::Link& link : chain->links) walk(link.operand, around);
  } else if (const auto* range = expression->as<syntax::Range>()) {
    walk(range->begin, around);
    walk(range->end, around);
  } else if (const auto* index = expression->as<syntax::Index>()) {
    walk(index->whole, around);
    walk(index->index, around);
  } else if (const auto* called = expression->as<syntax::Call>()) {
    walk(called->callee, around, expression);
    for (const syntax::Expression* argument : called->arguments) walk(argument, around);
  } else if (const auto* list = expression->as<syntax::List>()) {
    for (const syntax::Expression* element : list->elements) walk(element, around);
  } else if (const auto* object = expression->as<syntax::Object>()) {
    walk(*object, around);
  } else if (const auto* function = expression->as<syntax::Function>()) {
    walk(*function, around);
  } else if (const auto* choice = expression->as<syntax::If>()) {
    walk(choice->condition, around);
    walk(choice->then, around);
    if (choice->otherwise) walk(*choice->otherwise, around);
  }
}

void Outline::walk(const syntax::Object& object, Surroundings around) {
  const Surroundings outside = around;
  walk(object.base, outside);
  objects_.push_back(&object);
  outer_[&object] = outside.object;
  around.object = &object;
  for (const syntax::Object::Field& field : object.fields) {
    const bool is_splice = field.name.text.empty();
    if (!is_splice)
      declare({.kind = Declaration::Kind::Field, .name = field.name, .value = field.value}, around, &field);
    walk(field.value, is_splice ? outside : around);
  }
}

void Outline::walk(const syntax::Function& function, const Surroundings& around) {
  Surroundings inside = around;
  for (const syntax::Function::Parameter& parameter : function.parameters) {
    walk(parameter.type, around);
    bind({Declaration::Kind::Parameter, parameter.name, parameter.type}, inside);
  }
  walk(function.result, inside);
  walk(function.body, inside);
}

void Outline::walk(const syntax::Block& block, Surroundings around) {
  for (const syntax::Statement* statement : block.statements) {
    const auto* node = &statement->node;
    if (const auto* expression = std::get_if<const syntax::Expression*>(node)) {
      walk(*expression, around);
    } else if (const auto* let = std::get_if<syntax::Let>(node)) {
      walk(let->type, around);
      walk(let->value, around);
      bind({let->is_mutable ? Declaration::Kind::Var : Declaration::Kind::Let, let->name, let->type, let->value},
           around);
    } else if (const auto* assignment = std::get_if<syntax::Assignment>(node)) {
      walk(assignment->target, around);
      walk(assignment->value, around);
    } else if (const auto* loop = std::get_if<syntax::While>(node)) {
      walk(loop->condition, around);
      walk(loop->body, around);
    } else if (const auto* counted = std::get_if<syntax::For>(node)) {
      walk(counted->range.begin, around);
      walk(counted->range.end, around);
      Surroundings inside = around;
      bind({Declaration::Kind::Counter, counted->name}, inside);
      walk(counted->body, inside);
    } else if (const auto* jump = std::get_if<syntax::Jump>(node)) {
      walk(jump->value, around);
    } else {
      walk(std::get<syntax::Block>(*node), around);
    }
  }
}

}  // namespace spate::dsl::editor
