#include "spate/compiler/passes/polyfill/writer.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::passes::polyfill {
namespace {

using ir::Op;
using ir::ValueId;

bool is_untyped(const Expr& expr) { return expr.node().op == Op::Constant && expr.node().built == ValueId{}; }

}  // namespace

ValueId Writer::build(const Expr& expr) {
  Expr::Node& node = expr.node();
  if (node.built) return node.built;
  if (is_untyped(expr)) bug("a polyfill has a number with no type");
  for (const Expr& operand : node.operands) {
    if (!is_untyped(operand)) build(operand);
  }
  const uint32_t first_new = module.values.size();
  node.built = finish(node, node.op == Op::Call ? build_call(node) : build_operation(node), first_new);
  return node.built;
}

ValueId Writer::finish(const Expr::Node& node, ValueId made, uint32_t first_new) {
  ir::Value& value = module[made];
  // Folding may have given back something else, which keeps its own marks.
  if (made.index < first_new || value.op != node.op) return made;
  const bool rounds = node.op == Op::Add || node.op == Op::Subtract || node.op == Op::Multiply ||
                      node.op == Op::Divide || node.op == Op::Fma || node.op == Op::Sqrt;
  value.native = node.native;
  value.exact = node.exact || (all_exact_ && rounds && is_float(module[value.type].scalar));
  return made;
}

ValueId Writer::build_as(Scalar scalar, const Expr& expr) {
  if (!is_untyped(expr)) return build(expr);
  const ir::TypeId type = module.types.scalar(scalar);
  const auto& number = expr.node().number;
  if (const auto* whole = std::get_if<int64_t>(&number)) return builder.integer(type, *whole);
  return builder.number(type, std::get<double>(number));
}

ValueId Writer::build_operation(const Expr::Node& node) {
  const std::vector<Expr>& given = node.operands;
  if (node.op == Op::Convert) return builder.convert(node.scalar, build_as(node.scalar, given[0]));
  if (node.op == Op::Extract) return builder.extract(build(given[0]), build(given[1]));
  if (node.op == Op::Bitcast) {
    return builder.bitcast(module.types.vector(node.scalar, type_of(given[0]).count), build(given[0]));
  }

  // In a signature, T is the type that numbers take, and capital letters are as wide as the widest operand.
  const std::string_view letters = node.op == Op::Select      ? "bTT"
                                   : node.op == Op::Construct ? "TTTT"
                                                              : ir::info(node.op).operands();
  Scalar scalar = Scalar::U32;
  uint32_t count = 1;
  for (size_t i = 0; i < given.size(); ++i) {
    if (is_untyped(given[i])) continue;
    if (letters[i] == 'T') scalar = type_of(given[i]).scalar;
    count = std::max(count, type_of(given[i]).count);
  }
  std::vector<ValueId> operands;
  for (size_t i = 0; i < given.size(); ++i) {
    const ValueId operand = build_as(letters[i] == 'T' ? scalar : Scalar::U32, given[i]);
    const bool widens = (letters[i] == 'T' || letters[i] == 'U') && module.type_of(operand).count < count;
    operands.push_back(widens ? builder.splat(operand, count) : operand);
  }
  if (node.op == Op::Select) return builder.select(operands[0], operands[1], operands[2]);
  if (node.op != Op::Construct) return builder.op(node.op, operands);
  return builder.construct(module.types.vector(scalar, static_cast<uint32_t>(given.size())), operands);
}

ValueId Writer::build_call(const Expr::Node& node) {
  uint32_t count = 1;
  for (const Expr& operand : node.operands) count = std::max(count, type_of(operand).count);
  std::vector<ValueId> results;
  for (uint32_t i = 0; i < count; ++i) {
    std::vector<ValueId> arguments;
    arguments.reserve(node.operands.size());
    for (const Expr& operand : node.operands) arguments.push_back(builder.extract(build(operand), i));
    results.push_back(builder.call(function_for(*node.callee, arguments), arguments));
  }
  if (count == 1) return results[0];
  return builder.construct(module.types.vector(module.type_of(results[0]).scalar, count), results);
}

ir::FunctionId Writer::function_for(const Polyfill& polyfill, const std::vector<ValueId>& arguments) {
  if (const auto known = functions_.find(&polyfill); known != functions_.end()) return known->second;
  std::vector<ir::Member> parameters;
  parameters.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    parameters.push_back({.name = std::string(polyfill.parameters.at(i)), .type = module[arguments[i]].type});
  }
  ir::Builder inner(module);
  inner.span = builder.span;
  const ir::FunctionId function = inner.add_function(std::string(polyfill.name), parameters, {});
  inner.block = module[function].body;
  Writer writer(inner, functions_);
  const std::vector<ValueId>& given = module[function].parameters;
  const ValueId result = writer.build([&] {
    if (given.size() == 1) return std::get<Polyfill::Unary>(polyfill.body)(writer, given[0]);
    if (given.size() == 2) return std::get<Polyfill::Binary>(polyfill.body)(writer, given[0], given[1]);
    return std::get<Polyfill::Ternary>(polyfill.body)(writer, given[0], given[1], given[2]);
  }());
  inner.jump(Op::Return, result);
  module[function].result = module[result].type;
  functions_[&polyfill] = function;
  return function;
}

Expr Writer::let(std::string name, const Expr& expr) { return builder.named(std::move(name), build(expr)); }

ValueId Writer::variable(std::string name, const Expr& initial) {
  const ValueId value = build(initial);
  return builder.variable(std::move(name), module[value].type, value);
}

void Writer::return_if(const Expr& condition, const Expr& result) {
  when(condition, [&] { builder.jump(Op::Return, build(result)); });
}

void Writer::break_if(const Expr& condition) {
  when(condition, [&] { builder.jump(Op::Break); });
}

void replace_instructions(ir::Module& module, const Replacement& replacement) {
  Writer::Functions functions;
  ir::rewrite(module, [&](ir::Builder& builder, ValueId id) {
    Writer writer(builder, functions, module[id].exact);
    const std::optional<Expr> formula = replacement(writer, module[id]);
    return formula ? writer.build(*formula) : id;
  });
}

std::vector<Expr> operands_of(const ir::Value& value) { return {value.operands.begin(), value.operands.end()}; }

std::vector<Expr> widened_operands_of(const ir::Value& value) {
  std::vector<Expr> operands = operands_of(value);
  for (Expr& operand : operands) operand = to(Scalar::F32, operand);
  return operands;
}

}  // namespace spate::passes::polyfill
