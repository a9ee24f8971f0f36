#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/ir/evaluate.hpp"

// Kernels that compute one formula, and a driver to run them on that is as bad as the targets allow.
namespace spate::test {

struct ValueType {
  Scalar scalar = Scalar::F32;
  uint32_t count = 1;
};

using Formula = std::function<ir::ValueId(ir::Builder&, const std::vector<ir::ValueId>& operands)>;

/// Reads its operands from the uniforms a, b and c, and stores the result to out[0]; a bool is held as a u32.
ir::Module kernel_of(const std::vector<ValueType>& operands, const Formula& formula,
                     FloatMode mode = FloatMode::Default);

/// An operation with a signature, or a conversion or a bitcast to `result`.
struct Operation {
  ir::Op op = ir::Op::Add;
  ValueType type;
  ValueType result = type;

  std::vector<ValueType> operand_types() const;
  ir::Module kernel(FloatMode mode = FloatMode::Default) const;
  std::string name() const;
};

/// Every operation that ir::evaluate knows by a signature, on this type.
std::vector<Operation> operations_on(ValueType type);

/// Runs one invocation, and gives out[0]. With a target, what that target leaves undefined gives rubbish, and what it
/// leaves approximate is off by as much as it may be.
ir::Literal run_kernel(const ir::Module& module, const std::vector<ir::Literal>& operands,
                       std::optional<Target> target = std::nullopt);

struct Comparison {
  std::optional<Target> target;
  size_t random_rows = 200;
  double ulps = 0;  ///< With any, a zero's sign and a subnormal result count for nothing.
};

/// Expects a valid module that gives what ir::evaluate gives for the operation, on edge and random operands.
void expect_evaluates(const ir::Module& lowered, const Operation& operation, const Comparison& comparison = {});

/// Snapshots the IR before and after a pass, as passes/NAME.txt.
void expect_pass_snapshot(const std::string& name, ir::Module module, const std::function<void(ir::Module&)>& pass);

}  // namespace spate::test
