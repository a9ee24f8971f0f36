#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "spate/dsl/check/construct.hpp"
#include "spate/dsl/check/context.hpp"
#include "spate/dsl/check/observer.hpp"
#include "spate/dsl/lower/tunings.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl {

/// Walks the source once for one kernel. What is known at compile time it computes, and for the rest it builds IR;
/// so code that a constant condition rules out, or that `main` doesn't reach, is never checked.
class Evaluator {
 public:
  explicit Evaluator(Context& context) : context_(context) {}

  /// Fields and definitions are evaluated when first asked for, and once. `use` is the place that asks.
  Item field(const Object& object, const syntax::Word& use);
  Item definition(const Definition& defined, const Span& use);
  Item constant(const syntax::Expression& expression, const Scope& scope);
  /// Gives a field its value ahead of evaluation, whether or not the object has that field.
  void assume(const Object& object, std::string_view name, const Item& value);

  ir::FunctionId lower_entry(const Function& main);
  ir::FunctionId lower_grid(const Grid& grid);
  ir::FunctionId lower_guard(const Function& guard, const Span& span);
  /// Walks a function of the main file that the observer hasn't seen, as far as its declared types allow.
  void sketch(const Function& callee);

  Tunables& tunables() { return tunables_; }

 private:
  /// What is done with the value of an `if` or a block.
  enum class Use : uint8_t { Discard, IfAny, Value };

  /// Thrown out of an expression that a jump has left, so that it has no value.
  struct Jumped {};

  struct Memo {
    std::optional<Item> item;
    bool failed = false;
    bool in_progress = false;
  };

  /// A function, compiled for one set of argument types and constant arguments.
  struct Instance {
    ir::FunctionId function;  ///< None when nothing is left to run.
    std::optional<Item> known_result;
    uint32_t calls_below = 0;
    bool usable = false;  ///< False when an error has hidden its result type.
  };

  /// What one turn of an unrolled loop has done. Its jumps are left to run time only under a run-time condition.
  struct Turn {
    bool continues = false;
    bool continues_at_run_time = false;
    std::vector<ir::BlockId> breaks;  ///< The blocks that end in one.
  };

  struct Loop {
    bool breaks = false;
    bool unrolled = false;
    // Of an unrolled loop.
    uint32_t branches = 0;  ///< Around it.
    ir::BlockId outside;
    Turn turn;
    bool breaks_at_run_time = false;
    ir::ValueId flag;
  };

  /// An arm that a local's or an argument's value rules out. Types are as if that value were known only at run time, so
  /// the arm still has a say in the type of an abstract number.
  struct RuledOut {
    const syntax::Block* arm = nullptr;
    Scope scope;
  };

  /// A function's body while it is walked.
  struct Frame {
    std::string_view name;  ///< Empty outside any function.
    bool is_entry = false;
    ir::TypeId result;  ///< Declared, or fixed by the first `return`.
    Span result_span;
    bool result_is_declared = false;
    /// The value of a `return` that is the function's only way out.
    std::optional<Item> sole_result;
    bool may_have_jumped = false;
    bool reachable = true;
    uint32_t branches = 0;     ///< The run-time branches and loops around the current statement.
    uint32_t nesting = 0;      ///< Those, and the blocks that unrolled loops may come to need.
    uint32_t calls_below = 0;  ///< The longest chain of calls that it makes.
    Loop* loop = nullptr;
    std::vector<RuledOut> ruled_out;  ///< Those that may hold the first `return`.
  };

  /// One side of a run-time branch.
  struct Arm {
    ir::BlockId block;
    Operand value;
    bool falls_through = true;
  };

  /// Shows the observer what a name stands for, and gives that back.
  Item shown(const Span& name, const Item& item) {
    if (context_.observer != nullptr) context_.observer->named(context_, name, item);
    return item;
  }

  // names.cpp
  using Filter = bool (*)(const Item&);
  /// Passes over what the filter refuses, unless nothing else has the name.
  Item lookup(const syntax::Word& name, Filter wanted = nullptr);
  const Binding* find_local(const syntax::Word& name, const Binding* from);
  const Definition* find_definition(const syntax::Word& name);
  const Definition* overridden(const Definition* defined) const;
  Item local_value(const Binding& binding, const Span& use);
  std::optional<Item> find_provided(const syntax::Word& name);
  [[noreturn]] void refuse_name(const syntax::Word& name);
  Item namespace_member(const Namespace& names, const syntax::Word& name);
  void bind(const syntax::Word& name, std::optional<Item> item);
  /// Gives a value the form in which a `let` or a parameter holds it.
  Item held(const syntax::Word& name, const Operand& value);

  // objects.cpp
  Item memoized(Memo& memo, const syntax::Word& use, const std::function<Item()>& compute);
  void evaluate_bases(const Definition& derived);
  Item visit(const syntax::Object& written, const Span& span);
  const Object& expect_object(const Operand& operand, std::string_view action);
  std::vector<NamedOperand> named_operands(const syntax::Object& written, bool are_types);
  [[noreturn]] void refuse_field(const Object& object, const syntax::Word& use);

  // expressions.cpp
  /// May give a place.
  Item evaluate(const syntax::Expression& expression, Filter wanted = nullptr);
  Restore<uint32_t> descend(const Span& span);
  Operand value(const syntax::Expression& expression);
  ir::TypeId type(const syntax::Expression& expression);
  Item condition(const syntax::Expression& expression);
  Item visit(const syntax::Broken& broken, const Span& span);
  Item visit(const syntax::Number& number, const Span& span, bool negated = false);
  Item visit(const syntax::Unary& unary, const Span& span);
  Item visit(const syntax::Chain& chain, const Span& span);
  Item visit(const syntax::Range& range, const Span& span);
  Item visit(const syntax::Member& member, const Span& span);
  Item visit(const syntax::Index& index, const Span& span);
  Item visit(const syntax::List& list, const Span& span);

  // branches.cpp
  Item short_circuit(const Operand& left, const syntax::Chain::Link& link, const Span& span);
  Item choose(const syntax::If& choice, const Span& span, Use use);
  Item take_arm(const syntax::If& choice, bool truth, bool is_by_locals, Use use);
  /// Walks an arm quietly. Gives the type of its value, or with Use::Discard of its first `return`; or none.
  ir::TypeId rehearse(const RuledOut& dead, Use use);
  Item typed_like(const Operand& number, ir::TypeId type);
  Arm arm(const Span& span, const std::function<Operand()>& fill);
  Item merge(const Operand& flag, const std::array<Arm, 2>& arms, const Span& span, Use use);
  void branch(const Operand& flag, const std::array<Arm, 2>& arms, const Span& span);
  Restore<uint32_t> nest(const Span& span, uint32_t levels);
  bool may_run_anyway(ir::BlockId block) const;

  // tile_maps.cpp
  struct Closure;
  Item map_tiles(std::vector<Operand> arguments, const Span& span);
  void run_map(const Function& callee, std::span<const Operand> arguments, const std::vector<bool>& baked,
               Closure& closure);
  /// The function of a `tile_map` may use the run-time values of the function that calls `tile_map`.
  std::optional<Item> capture(const Binding& binding, const Span& use);

  // statements.cpp
  Operand block(const syntax::Block& written, Use use);
  Item statement(const syntax::Statement& written, Use use);
  void run(const syntax::Let& let, const Span& span);
  void run(const syntax::Assignment& assignment, const Span& span);
  void run(const syntax::Jump& jump, const Span& span);
  void refuse_if_immutable(const syntax::Expression& target, const Item& item);
  void leave_function(const Operand& result, const Span& span);

  // loops.cpp
  void run(const syntax::While& written, const Span& span);
  void run(const syntax::For& written, const Span& span);
  void repeat(const Span& span, const std::function<void()>& body, const std::function<void()>& step = {});
  void leave_if(ir::ValueId flag);
  void unroll(const syntax::For& written, Wide begin, Wide end);
  ir::ValueId raise_flag_at_breaks(Loop& loop, const Span& span);
  void leave_turn(ir::Op op, const Span& span);

  // calls.cpp
  Item visit(const syntax::Call& call, const syntax::Expression& whole);
  Item invoke(const Item& callee, std::vector<Operand> arguments, const syntax::Word& use);
  Item call_function(Function callee, std::vector<Operand> arguments, const syntax::Word& use);
  std::vector<bool> check_arguments(const Function& callee, std::vector<Operand>& arguments, const syntax::Word& use);
  Instance instantiate(const Function& callee, std::span<const Operand> arguments, const std::vector<bool>& baked,
                       bool is_entry = false);
  void limit_calls(size_t depth, const Span& span);
  Item inline_call(const Function& callee, std::span<const Operand> arguments);
  std::string describe_call(const syntax::Word& use, std::span<const Operand> arguments);
  void run_body(const syntax::Function& source, bool is_entry = false);
  /// A function of no parameters that the host evaluates; `result` builds its code.
  ir::FunctionId lower_formula(const syntax::Word& name, ir::TypeId type, const std::function<ir::ValueId()>& result);
  ir::TypeId type_in(const Scope& scope, const syntax::Expression& expression);

  Context& context_;
  Tunables tunables_{context_, *this};
  Scope scope_;
  Frame frame_;
  Closure* closure_ = nullptr;
  uint32_t depth_ = 0;
  uint64_t local_numbers_read_ = 0;
  uint32_t instance_count_ = 0;
  std::deque<Binding> bindings_;
  std::deque<Object> objects_;
  std::map<std::pair<const Object*, std::string_view>, Memo> fields_;
  std::map<const Definition*, Memo> definitions_;
  std::unordered_map<std::string, Instance> instances_;
  /// The calls in progress, each as its function and its arguments' types. To meet one again is recursion.
  std::set<std::string> active_calls_;
};

}  // namespace spate::dsl
