#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/passes/polyfill/expr.hpp"

namespace spate::passes::polyfill {

/// Builds formulas and statements where a Builder stands. A formula that a branch and what follows it both use must
/// be built first, with `let`.
class Writer {
 public:
  using Functions = std::map<const Polyfill*, ir::FunctionId>;

  /// With `all_exact`, whatever float arithmetic it builds is marked exact.
  Writer(ir::Builder& at, Functions& functions, bool all_exact = false)
      : builder(at), module(at.module), functions_(functions), all_exact_(all_exact) {}

  ir::Builder& builder;
  ir::Module& module;

  ir::ValueId build(const Expr& expr);
  const ir::Type& type_of(const Expr& expr) { return module.type_of(build(expr)); }
  Expr let(std::string name, const Expr& expr);

  ir::ValueId variable(std::string name, const Expr& initial);
  Expr load(ir::ValueId pointer) { return builder.load(pointer); }
  void store(ir::ValueId pointer, const Expr& value) { builder.store(pointer, build(value)); }
  void when(const Expr& condition, const std::function<void()>& then) { builder.branch(build(condition), then); }
  void return_if(const Expr& condition, const Expr& result);
  void break_if(const Expr& condition);

 private:
  ir::ValueId build_as(Scalar scalar, const Expr& expr);
  ir::ValueId build_operation(const Expr::Node& node);
  ir::ValueId build_call(const Expr::Node& node);
  ir::ValueId finish(const Expr::Node& node, ir::ValueId made, uint32_t first_new);
  ir::FunctionId function_for(const Polyfill& polyfill, const std::vector<ir::ValueId>& arguments);

  Functions& functions_;
  bool all_exact_;
};

/// Gives the formula that takes an instruction's place, or nothing to keep it.
using Replacement = std::function<std::optional<Expr>(Writer&, const ir::Value&)>;

/// Offers every instruction that the entry point reaches, but not those that it builds.
void replace_instructions(ir::Module& module, const Replacement& replacement);

/// An instruction's operands; and the same widened to f32.
std::vector<Expr> operands_of(const ir::Value& value);
std::vector<Expr> widened_operands_of(const ir::Value& value);

}  // namespace spate::passes::polyfill
