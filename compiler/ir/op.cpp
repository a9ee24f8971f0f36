#include "spate/compiler/ir/op.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace spate::ir {
namespace {

constexpr std::array kOps{
#define SPATE_IR_INFO(enumerator, ...) OpInfo{Op::enumerator, __VA_ARGS__},
    SPATE_IR_OPS(SPATE_IR_INFO)
#undef SPATE_IR_INFO
};

}  // namespace

const OpInfo& info(Op op) { return kOps[std::to_underlying(op)]; }

std::span<const OpInfo> all_ops() { return kOps; }

std::optional<Op> op_named(std::string_view name) {
  const auto* found = std::ranges::find(kOps, name, &OpInfo::name);
  if (found == kOps.end()) return std::nullopt;
  return found->op;
}

}  // namespace spate::ir
