#include <fmt/format.h>

#include "spate/compiler/targets/cuda/library.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using text::call;
using text::Expression;

bool is_scan(Op op) { return op == Op::SubgroupInclusiveAdd || op == Op::SubgroupExclusiveAdd; }

Op step_of(Op op) { return op == Op::SubgroupMin ? Op::Min : op == Op::SubgroupMax ? Op::Max : Op::Add; }

/// Integers have an instruction for it from Ampere on.
std::string with_hardware_reduction(const Operation& operation, std::string_view lanes, const std::string& otherwise) {
  if (is_scan(operation.op) || !is_integer(operation.result.scalar)) return otherwise;
  return fmt::format("#if __CUDA_ARCH__ >= 800\n  return __reduce_{}_sync({}, a);\n  #else\n  {}\n  #endif",
                     ir::info(step_of(operation.op)).name, lanes, otherwise);
}

}  // namespace

Expression Library::across_lanes(const Operation& operation, const Expressions& operands) {
  const bool masked = operands.size() > ir::info(operation.op).operands().size();
  const Expression lanes = masked ? operands.back() : Expression{"0xffffffffu"};
  const std::string name(ir::info(operation.op).name);
  switch (operation.op) {
    case Op::SubgroupBallot: {
      const Expression votes = call("__ballot_sync", {lanes, operands[0]});
      return operation.result.count == 1 ? votes
                                         : Expression{fmt::format("{}{{{}}}", type_name(operation.result), votes.text)};
    }
    case Op::SubgroupShuffle: return call("__shfl_sync", {lanes, operands[0], operands[1]});
    case Op::SubgroupShuffleXor: return call("__shfl_xor_sync", {lanes, operands[0], operands[1]});
    case Op::SubgroupFirst:
      if (!masked) return call("__shfl_sync", {lanes, operands[0], {"0"}});
      return call_helper(name, operation, operands,
                         [](const Expressions&) { return "return __shfl_sync(b, a, __ffs(b) - 1);"; });
    default:
      return call_helper(name, operation, operands, [&](const Expressions&) {
        return with_hardware_reduction(operation, masked ? "b" : lanes.text,
                                       masked ? masked_body(operation) : whole_warp_body(operation));
      });
  }
}

std::string Library::combine(const Operation& operation, const std::string& left, const std::string& right) {
  return apply({step_of(operation.op), operation.result, {operation.result, operation.result}}, {{left}, {right}}).text;
}

std::string Library::whole_warp_body(const Operation& operation) {
  if (!is_scan(operation.op)) {
    return fmt::format("#pragma unroll\n  for (int distance = 16; distance > 0; distance /= 2) a = {};\n  return a;",
                       combine(operation, "a", "__shfl_xor_sync(0xffffffffu, a, distance)"));
  }
  const std::string type = type_name(operation.result);
  const std::string lane = position(Op::SubgroupLane).text;
  if (operation.op == Op::SubgroupExclusiveAdd) {
    return fmt::format("const {} before = __shfl_up_sync(0xffffffffu, {}, 1);\n  return {} == 0 ? 0 : before;", type,
                       across_lanes({Op::SubgroupInclusiveAdd, operation.result, operation.operands}, {{"a"}}).text,
                       lane);
  }
  return fmt::format(
      "#pragma unroll\n"
      "  for (unsigned distance = 1; distance < 32; distance *= 2) {{\n"
      "    const {} before = __shfl_up_sync(0xffffffffu, a, distance);\n"
      "    if ({} >= distance) a = {};\n"
      "  }}\n"
      "  return a;",
      type, lane, combine(operation, "before", "a"));
}

/// Lane by lane, since a butterfly would pass values through lanes that are absent.
std::string Library::masked_body(const Operation& operation) {
  const bool exclusive = operation.op == Op::SubgroupExclusiveAdd;
  const std::string guard =
      is_scan(operation.op) ? fmt::format("if (from {} {}) ", exclusive ? "<" : "<=", position(Op::SubgroupLane).text)
                            : "";
  return fmt::format(
      "if (b == 0xffffffffu) return {whole};\n"
      "  {type} total = {first};\n"
      "  for (unsigned rest = {rest}; rest != 0; rest &= rest - 1) {{\n"
      "    const unsigned from = __ffs(rest) - 1;\n"
      "    const {type} next = __shfl_sync(b, a, from);\n"
      "    {guard}total = {step};\n"
      "  }}\n"
      "  return total;",
      fmt::arg("whole", across_lanes({operation.op, operation.result, {operation.result}}, {{"a"}}).text),
      fmt::arg("type", type_name(operation.result)),
      fmt::arg("first", exclusive ? "0" : "__shfl_sync(b, a, __ffs(b) - 1)"),
      fmt::arg("rest", exclusive ? "b" : "b & (b - 1)"), fmt::arg("guard", guard),
      fmt::arg("step", combine(operation, "total", "next")));
}

}  // namespace spate::targets::cuda
