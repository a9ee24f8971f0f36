#include "spate/hub/text/jinja/evaluator.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <span>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/text/jinja/error.hpp"
#include "spate/hub/text/jinja/filters.hpp"
#include "spate/hub/text/jinja/operators.hpp"
#include "spate/hub/text/jinja/print.hpp"

namespace spate::hub::jinja {
namespace {

using Form = Expression::Kind;

constexpr uint32_t kMostDepth = 400;
constexpr size_t kNamespaceWeight = 16 * kItemWeight;  // They live as long as the render.

/// Each turn of a loop and each call of a macro has its own.
struct Scope {
  std::shared_ptr<Scope> outer;
  std::map<std::string, Value, std::less<>> variables;
};

enum class Flow : uint8_t { Next, Break, Continue };

/// Gives a variable another value until the end of the C++ scope.
template <typename T>
class Override {
 public:
  Override(T& place, T value) : place_(place), saved_(std::exchange(place, std::move(value))) {}
  ~Override() { place_ = std::move(saved_); }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  T& place_;
  T saved_;
};

Value loop_variable(const List& items, size_t index) {
  const size_t left = items.size() - index;
  const auto cycle = [index](const Arguments& choices) {
    if (choices.positional.empty()) fail("'cycle' has nothing to choose from");
    return choices.positional[index % choices.positional.size()];
  };
  Dict entries{
      {"index", index + 1}, {"index0", index},       {"first", index == 0},    {"last", left == 1},
      {"revindex", left},   {"revindex0", left - 1}, {"length", items.size()}, {"cycle", Value::function(cycle)}};
  if (index > 0) entries.emplace_back("previtem", items[index - 1]);
  if (left > 1) entries.emplace_back("nextitem", items[index + 1]);
  return entries;
}

class Evaluator {
 public:
  Evaluator(const Dict& variables, uint64_t most_steps) : most_steps_(most_steps) {
    for (const Dict& group : {global_functions(), variables}) {
      for (const auto& [name, value] : group) scope_->variables[name.text()] = value;
    }
    scope_->variables["namespace"] = Value::function([this](const Arguments& arguments) {
      const Value members = make_dict(arguments);
      spend(kNamespaceWeight + members.weight());
      return Value(namespaces_.emplace_back(members.dict()));
    });
  }

  MarkedText render(const Block& body) {
    run(body);
    return std::move(out_);
  }

 private:
  void spend(size_t weight) {
    steps_ += 1 + weight / kItemWeight;
    if (steps_ > most_steps_) fail("the template takes more than {} steps", most_steps_);
  }

  /// Takes a step, and gives the place to any Error that has none yet.
  template <typename Action>
  auto at(const Span& span, Action action) {
    try {
      const Override deeper(depth_, depth_ + 1);
      if (depth_ > kMostDepth) fail("the template recurses more than {} deep", kMostDepth);
      spend(0);
      return action();
    } catch (const TemplateError&) {
      throw;
    } catch (const Error& error) {
      throw TemplateError(span, error.what());
    }
  }

  Override<std::shared_ptr<Scope>> enter(std::shared_ptr<Scope> outer) {
    return {scope_, std::make_shared<Scope>(std::move(outer))};
  }

  Flow run(const Block& block) {
    for (const Statement& statement : block) {
      const Flow flow = at(statement.span, [&] { return execute(statement); });
      if (flow != Flow::Next) return flow;
    }
    return Flow::Next;
  }

  Flow execute(const Statement& statement) {
    switch (statement.kind) {
      case Statement::Kind::Output:
      case Statement::Kind::Set: return output_or_set(statement);
      case Statement::Kind::If:
        for (size_t i = 0; i < statement.blocks.size(); ++i) {
          if (i == statement.expressions.size() || value_of(statement.expressions[i]).truthy())
            return run(statement.blocks[i]);
        }
        return Flow::Next;
      case Statement::Kind::For: return loop(statement);
      case Statement::Kind::Macro: define(statement); return Flow::Next;
      case Statement::Kind::Break: return Flow::Break;
      case Statement::Kind::Continue: return Flow::Continue;
    }
    bug("a template has a statement of no kind");
  }

  Flow output_or_set(const Statement& statement) {
    Value captured;
    if (!statement.blocks.empty()) {
      const auto scope = enter(scope_);
      const Override output(out_, MarkedText());
      if (const Flow flow = run(statement.blocks[0]); flow != Flow::Next) return flow;
      captured = std::move(out_);
    }
    const Override block_text(captured_, std::move(captured));
    const Value value = value_of(statement.expressions[0]);
    if (statement.kind == Statement::Kind::Set) {
      assign(statement.expressions[1], value);
    } else {
      out_.append(to_text(weighed(value)));
      check_weight(out_.size());
    }
    return Flow::Next;
  }

  void assign(const Expression& target, const Value& value) {
    if (target.kind == Form::Variable) {
      scope_->variables[target.name] = value;
    } else if (target.kind == Form::Item) {
      set_entry(value_of(target.operands[0]).space().members, target.operands[1].literal, value);
    } else {
      const List items = items_of(weighed(value));
      if (items.size() != target.operands.size())
        fail("can't unpack {} values into {}", items.size(), target.operands.size());
      for (size_t i = 0; i < items.size(); ++i) assign(target.operands[i], items[i]);
    }
  }

  Flow loop(const Statement& statement) {
    const Expression& target = statement.expressions[1];
    List items = items_of(value_of(statement.expressions[0]));
    std::erase_if(items, [&](const Value& item) {
      const auto scope = enter(scope_);
      assign(target, item);
      return !value_of(statement.expressions[2]).truthy();
    });
    for (size_t i = 0; i < items.size(); ++i) {
      const auto scope = enter(scope_);
      spend(8 * kItemWeight);
      assign(target, items[i]);
      scope_->variables["loop"] = loop_variable(items, i);
      if (run(statement.blocks[0]) == Flow::Break) break;
    }
    if (!items.empty() || statement.blocks.size() == 1) return Flow::Next;
    const auto scope = enter(scope_);
    return run(statement.blocks[1]);
  }

  void define(const Statement& macro) {
    // The scope holds the macro, so the macro mustn't hold the scope.
    scope_->variables[macro.expressions[0].name] =
        Value::function([this, &macro, home = std::weak_ptr(scope_)](const Arguments& arguments) {
          if (home.expired()) fail("the macro '{}' is called after its scope has ended", macro.expressions[0].name);
          const auto scope = enter(home.lock());
          bind(macro, arguments);
          const Override output(out_, MarkedText());
          run(macro.blocks[0]);
          return Value(std::move(out_));
        });
  }

  void bind(const Statement& macro, const Arguments& arguments) {
    const auto parameters = std::span(macro.expressions).subspan(1);
    size_t used = 0;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Value* given =
          i < arguments.positional.size() ? &arguments.positional[i] : find_named(arguments.named, parameters[i].name);
      used += given != nullptr ? 1 : 0;
      scope_->variables[parameters[i].name] = given != nullptr ? *given : value_of(parameters[i].operands[0]);
    }
    if (used != arguments.positional.size() + arguments.named.size()) {
      fail("the macro '{}' is given an argument that it doesn't take", macro.expressions[0].name);
    }
  }

  /// Pays for going through the whole of a value.
  Value weighed(Value value) {
    spend(value.weight());
    return value;
  }

  /// Pays for an operation that goes through a string's characters, but not into a container's items.
  Value indexed(Value value) {
    spend(value.is(Value::Kind::String) ? value.weight() * 16 : 0);
    return value;
  }

  Value value_of(const Expression& expression) {
    return at(expression.span, [&] { return compute(expression); });
  }

  Value compute(const Expression& expression) {
    const auto operand = [&](size_t index) { return value_of(expression.operands[index]); };
    switch (expression.kind) {
      case Form::Literal: return expression.literal;
      case Form::Captured: return captured_;
      case Form::Variable: return look_up(expression.name);
      case Form::Not: return !operand(0).truthy();
      case Form::And:
      case Form::Or: {
        Value left = operand(0);
        return left.truthy() == (expression.kind == Form::Or) ? left : operand(1);
      }
      case Form::Conditional: return operand(operand(1).truthy() ? 0 : 2);
      case Form::Compare: return holds(expression);
      case Form::Call:
      case Form::Method:
      case Form::Filter:
      case Form::Test: return weighed(call(expression));
      default: return combine(expression, arguments_of(expression.operands).positional);
    }
  }

  Value combine(const Expression& expression, List values) {
    switch (expression.kind) {
      case Form::Sequence: return values;
      case Form::Tuple: return Value::tuple(std::move(values));
      case Form::Mapping: {
        Dict entries;
        for (size_t i = 0; i < values.size(); i += 2) set_entry(entries, weighed(values[i]), values[i + 1]);
        return entries;
      }
      case Form::Item: return item_of(indexed(values[0]), weighed(values[1]));
      case Form::Slice: return weighed(slice_of(indexed(values[0]), values[1], values[2], values[3]));
      case Form::Calculate: return weighed(calculate(expression.name, values[0], values[1]));
      default: bug("a template has a keyword outside a call");
    }
  }

  Value look_up(const std::string& name) const {
    for (const Scope* scope = scope_.get(); scope != nullptr; scope = scope->outer.get()) {
      if (const auto found = scope->variables.find(name); found != scope->variables.end()) return found->second;
    }
    return Value::Undefined{fmt::format("'{}' is undefined", name)};
  }

  bool holds(const Expression& chain) {
    Value left = value_of(chain.operands[0]);
    for (const Expression& link : std::span(chain.operands).subspan(1)) {
      Value right = weighed(value_of(link.operands[0]));
      if (!compare(link.name, left, right)) return false;
      left = std::move(right);
    }
    return true;
  }

  Arguments arguments_of(std::span<const Expression> expressions) {
    Arguments arguments;
    for (const Expression& expression : expressions) {
      if (expression.kind == Form::Keyword) {
        set_entry(arguments.named, expression.name, value_of(expression.operands[0]));
      } else {
        arguments.positional.push_back(value_of(expression));
      }
    }
    return arguments;
  }

  Value call(const Expression& expression) {
    const Value subject = value_of(expression.operands[0]);
    const Arguments arguments = arguments_of(std::span(expression.operands).subspan(1));
    if (expression.kind == Form::Call) return subject.callable()(arguments);
    for (const Value& argument : arguments.positional) spend(argument.weight());
    if (expression.kind == Form::Test) return apply_test(expression.name, subject, arguments);
    // Templates ask for the conversation's length at every message.
    if (expression.name != "length" || subject.is(Value::Kind::String)) spend(subject.weight());
    return expression.kind == Form::Method ? call_method(expression.name, subject, arguments)
                                           : apply_filter(expression.name, subject, arguments);
  }

  uint64_t most_steps_;
  uint64_t steps_ = 0;
  uint32_t depth_ = 0;
  std::deque<Namespace> namespaces_;
  std::shared_ptr<Scope> scope_ = std::make_shared<Scope>();
  MarkedText out_;
  Value captured_;
};

}  // namespace

MarkedText evaluate(const Block& body, const Dict& variables, uint64_t most_steps) {
  return Evaluator(variables, most_steps).render(body);
}

}  // namespace spate::hub::jinja
