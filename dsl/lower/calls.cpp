#include <algorithm>

#include <fmt/ranges.h>

#include "spate/dsl/check/builtins.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {
namespace {

bool is_callable(const Item& item) { return item.is<Function>() || item.is<Builtin>() || item.is<ir::TypeId>(); }

std::string_view name_of(const syntax::Function& source) { return source.name.empty() ? "fn" : source.name; }

/// Holds a key in a set for as long as it lives.
class Membership {
 public:
  Membership(std::set<std::string>& set, std::string key) : set_(set), entry_(set.insert(std::move(key)).first) {}
  ~Membership() { set_.erase(entry_); }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;

 private:
  std::set<std::string>& set_;
  std::set<std::string>::iterator entry_;
};

}  // namespace

ir::TypeId Evaluator::type_in(const Scope& scope, const syntax::Expression& expression) {
  const Restore in_scope(scope_, scope);
  return type(expression);
}

Item Evaluator::visit(const syntax::Call& call, const syntax::Expression& whole) {
  const syntax::Word use{syntax::text_of(call.callee->span), whole.span};
  const Item callee = evaluate(*call.callee, is_callable);
  if (!is_callable(callee)) {
    context_.fault(call.callee->span,
                   fmt::format("`{}` is {}, which can't be called", use.text, context_.describe(callee)));
  }
  const auto* builtin = callee.as<Builtin>();
  if (builtin != nullptr && builtin->name == "shader.grid") {
    expect_arguments(context_, whole.span, builtin->name, call.arguments.size(), 1, 3);
    return Grid{&whole, scope_};
  }

  std::vector<Operand> arguments;
  arguments.reserve(call.arguments.size());
  for (const syntax::Expression* argument : call.arguments) {
    const bool stays_unread = builtin != nullptr && takes_place(*builtin, arguments.size());
    arguments.push_back(stays_unread ? Operand{evaluate(*argument), argument->span} : value(*argument));
  }
  if (context_.observer == nullptr) return invoke(callee, std::move(arguments), use);
  const Item result = invoke(callee, arguments, use);
  context_.observer->called(context_, whole.span, callee, arguments, result);
  return result;
}

Item Evaluator::invoke(const Item& callee, std::vector<Operand> arguments, const syntax::Word& use) {
  if (const auto* builtin = callee.as<Builtin>()) {
    if (builtin->name == "tile_map") return map_tiles(std::move(arguments), use.span);
    if (builtin->name == "shader.tunable") return tunables_.call(use.span, arguments);
    return call_builtin(context_, use.span, *builtin, std::move(arguments));
  }
  if (const auto* made = callee.as<ir::TypeId>()) return construct(context_, use.span, *made, arguments);
  return call_function(*callee.as<Function>(), std::move(arguments), use);
}

/// Gives, for each argument, whether the function is compiled for its value rather than its type.
std::vector<bool> Evaluator::check_arguments(const Function& callee, std::vector<Operand>& arguments,
                                             const syntax::Word& use) {
  const auto& parameters = callee.source->parameters;
  if (arguments.size() != parameters.size()) {
    context_.fault(use.span,
                   fmt::format("`{}` takes {}, but is given {}", use.text, counted(parameters.size(), "argument"),
                               arguments.size()),
                   "", {{callee.source->span, "it is defined here"}});
  }
  for (size_t at = 0; at < arguments.size(); ++at) {
    const auto& [name, declared] = parameters[at];
    Item& item = arguments[at].item;
    if (declared != nullptr) {
      item =
          expect(context_, arguments[at], type_in(callee.scope, *declared),
                 fmt::format("the parameter `{}` of `{}`", name.text, use.text), {{name.span, "it is declared here"}});
    }
    if (item.is<Nothing>()) context_.fault(arguments[at].span, "this gives no value");
    item = settle(item);
  }
  const bool all_known = std::ranges::all_of(arguments, &Item::is_known, &Operand::item);
  std::vector<bool> baked(arguments.size());
  for (size_t at = 0; at < arguments.size(); ++at) {
    baked[at] = all_known || (parameters[at].type == nullptr && arguments[at].item.is_known());
  }
  return baked;
}

std::string Evaluator::describe_call(const syntax::Word& use, std::span<const Operand> arguments) {
  std::vector<std::string> texts;
  for (const Operand& argument : arguments) texts.push_back(context_.show(argument.item));
  return fmt::format("in the call `{}({})`", use.text, fmt::join(texts, ", "));
}

void Evaluator::limit_calls(size_t depth, const Span& span) {
  if (depth <= limits::kCallNesting) return;
  context_.exhaust(span, fmt::format("calls are nested too deeply; the limit is {} levels", limits::kCallNesting));
}

Item Evaluator::call_function(Function callee, std::vector<Operand> arguments, const syntax::Word& use) {
  if (callee.source->broken) context_.abandon();
  if (callee.scope.self == nullptr) callee.scope.self = scope_.self;
  const std::vector<bool> baked = check_arguments(callee, arguments, use);

  std::string caller;
  append_identity(caller, callee);
  std::string key = caller;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Item& item = arguments[at].item;
    const bool is_value = item.is_abstract() || context_.type_of(item);
    append_identity(caller, is_value ? type_alone(context_, arguments[at]) : item);
    key += baked[at] ? '=' : ':';
    append_identity(key, baked[at] ? item : context_.type_of(item));
  }
  if (active_calls_.contains(caller)) {
    context_.fault(use.span, fmt::format("`{}` calls itself, and a kernel has no recursion", use.text), "write a loop");
  }

  auto known = context_.in_constant() ? instances_.end() : instances_.find(key);
  if (known == instances_.end()) {
    limit_calls(active_calls_.size(), use.span);
    const Membership active(active_calls_, std::move(caller));
    const Trail step(context_, {use.span, describe_call(use, arguments)});
    if (context_.in_constant()) return inline_call(callee, arguments);
    const uint32_t faults = context_.faults();
    const Instance made = instantiate(callee, arguments, baked);
    // Errors that went unreported must be found again by a real call.
    if (context_.is_quiet() && context_.faults() != faults) context_.abandon();
    known = instances_.emplace(std::move(key), made).first;
  }
  const Instance instance = known->second;
  if (!instance.usable) context_.abandon();
  if (!instance.function) return *instance.known_result;
  frame_.calls_below = std::max(frame_.calls_below, instance.calls_below + 1);
  limit_calls(frame_.calls_below, use.span);

  std::vector<ir::ValueId> passed;
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (!baked[at]) passed.push_back(materialize(context_, arguments[at]));
  }
  const ir::ValueId result = context_.code(use.span).call(instance.function, std::move(passed));
  return instance.known_result ? *instance.known_result : item_of(context_, result);
}

Item Evaluator::inline_call(const Function& callee, std::span<const Operand> arguments) {
  const Restore in_scope(scope_, callee.scope);
  const Restore in_frame(frame_, Frame{});
  for (size_t at = 0; at < arguments.size(); ++at) bind(callee.source->parameters[at].name, arguments[at].item);
  run_body(*callee.source);
  return frame_.sole_result.value_or(Nothing{});
}

Evaluator::Instance Evaluator::instantiate(const Function& callee, std::span<const Operand> arguments,
                                           const std::vector<bool>& baked, bool is_entry) {
  const syntax::Function& source = *callee.source;
  ir::Module& module = context_.module;
  ir::Builder& code = context_.builder;
  std::vector<ir::Member> parameters;
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (!baked[at])
      parameters.push_back({std::string(source.parameters[at].name.text), context_.type_of(arguments[at].item)});
  }
  code.span = source.span;
  const ir::FunctionId id =
      code.add_function(is_entry ? "main" : std::string(name_of(source)), parameters, module.types.none());
  const ir::BlockId statements = code.add_block();
  const Restore in_scope(scope_, callee.scope);
  const Restore in_frame(frame_, Frame{});
  const Restore in_function(context_.site, {id, module[id].body});
  const Restore in_block(code.block, statements);

  const uint32_t faults = context_.faults();
  try {
    for (size_t at = 0, passed = 0; at < arguments.size(); ++at) {
      const syntax::Word& name = source.parameters[at].name;
      bind(name, baked[at] ? arguments[at].item : held(name, {Runtime{module[id].parameters[passed++]}, name.span}));
    }
    run_body(source, is_entry);
  } catch (const Abandoned&) {
    frame_.sole_result.reset();
  }
  code.block = module[id].body;
  context_.splice(statements);

  Instance made{.function = id, .known_result = frame_.sole_result, .calls_below = frame_.calls_below};
  if (!made.known_result && frame_.result) module[id].result = frame_.result;
  made.usable = context_.faults() == faults || (!made.known_result && frame_.result);
  if (made.known_result && module[code.block].values.empty() && !is_entry) {
    made.function = {};
  } else if (++instance_count_ > limits::kInstances) {
    context_.exhaust(source.span,
                     fmt::format("this kernel needs more than {} versions of its functions", limits::kInstances),
                     "a parameter with a type, as in `fn(i: u32)`, isn't specialised for each constant");
  }
  return made;
}

void Evaluator::run_body(const syntax::Function& source, bool is_entry) {
  if (context_.observer != nullptr) context_.observer->entered(source);
  frame_.name = name_of(source);
  frame_.is_entry = is_entry;
  if (source.result != nullptr) {
    frame_.result = type(*source.result);
    frame_.result_span = source.result->span;
    frame_.result_is_declared = true;
    if (is_entry) context_.fault(source.result->span, "`main` returns no value", "write it to a buffer");
  }
  const uint32_t faults = context_.faults();
  const Operand last = block(source.body, is_entry ? Use::Discard : Use::IfAny);
  if (!frame_.reachable || context_.faults() != faults) return;

  const bool gives_value = frame_.result && frame_.result != context_.module.types.none();
  if (gives_value && last.item.is<Nothing>()) {
    context_.fault(source.body.end,
                   fmt::format("`{}` can end here without returning {}", frame_.name, context_.name_of(frame_.result)),
                   "",
                   {{frame_.result_span,
                     frame_.result_is_declared ? "its result type is declared here" : "it returns a value here"}});
  }
  if (gives_value || !frame_.result) leave_function(last, last.span);
}

ir::FunctionId Evaluator::lower_entry(const Function& main) {
  const syntax::Function& source = *main.source;
  if (source.broken) context_.abandon();
  if (!source.parameters.empty()) {
    context_.fault(source.parameters[0].name.span, "`main` takes no parameters",
                   "a kernel's inputs are its buffers and uniforms, and builtins such as `global_id()`");
  }
  std::string identity;
  append_identity(identity, main);
  const Membership active(active_calls_, std::move(identity));
  return instantiate(main, {}, {}, true).function;
}

ir::FunctionId Evaluator::lower_formula(const syntax::Word& name, ir::TypeId type,
                                        const std::function<ir::ValueId()>& result) {
  ir::Module& module = context_.module;
  ir::Builder& code = context_.builder;
  code.span = name.span;
  const ir::FunctionId id = code.add_function(std::string(name.text), {}, type);
  const ir::BlockId statements = code.add_block();
  const Restore in_function(context_.site, {id, module[id].body});
  const Restore in_block(code.block, statements);
  const Restore in_no_frame(frame_, Frame{});
  const ir::ValueId value = result();
  code.block = module[id].body;
  context_.splice(statements);
  context_.code(name.span).jump(ir::Op::Return, value);
  return id;
}

ir::FunctionId Evaluator::lower_grid(const Grid& grid) {
  const ir::TypeId groups = context_.module.types.vector(Scalar::U32, 3);
  const Restore in_scope(scope_, grid.scope);
  return lower_formula({"grid", grid.call->span}, groups, [&] {
    std::vector<ir::ValueId> sizes;
    for (const syntax::Expression* size : grid.call->as<syntax::Call>()->arguments) {
      const Operand given = value(*size);
      if (given.item.integer()) expect_count(context_, given, "a grid's size", 0, UINT32_MAX);
      sizes.push_back(materialize(context_, {expect_unsigned(context_, given, "a grid's size"), size->span}));
    }
    sizes.resize(3, context_.builder.u32(1));
    return context_.code(grid.call->span).construct(groups, std::move(sizes));
  });
}

ir::FunctionId Evaluator::lower_guard(const Function& guard, const Span& span) {
  const ir::TypeId flag = context_.module.types.scalar(Scalar::Bool);
  const syntax::Word name{"guard", span};
  return lower_formula(name, flag, [&] {
    const Operand result{call_function(guard, {}, name), span};
    if (context_.type_of(result.item) == flag) return materialize(context_, result);
    context_.fault(span, "`guard` must give a bool, but gives " + context_.describe(result.item));
  });
}

}  // namespace spate::dsl
