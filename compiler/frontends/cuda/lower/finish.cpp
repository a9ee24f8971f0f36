#include "spate/compiler/frontends/cuda/lower/finish.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/frontends/cuda/lower/narrow_integers.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/known_multiple.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Op;

constexpr uint32_t kWarpSize = 32;

void require_warps(ir::Module& module) {
  ir::walk(module, [&](ir::ValueId id) {
    if (!info(module[id].op).is(ir::kSubgroup)) return;
    uint32_t& size = module.attributes.subgroup_size;
    if (size != 0 && size != kWarpSize) {
      throw SourceError(
          {.span = module[id].span,
           .message = fmt::format("a warp has {} lanes, and this kernel requires subgroups of {}", kWarpSize, size)});
    }
    size = kWarpSize;
  });
}

/// The value under any conversions between integers.
ir::ValueId unconverted(const ir::Module& module, ir::ValueId id) {
  const ir::Value& value = module[id];
  const auto is_word_or_more = [&](ir::ValueId each) {
    return (ir::set_of(module.type_of(each).scalar) & ir::kInteger) != 0;
  };
  const bool converts = value.op == Op::Convert && is_word_or_more(id) && is_word_or_more(value.operands[0]);
  return converts ? unconverted(module, value.operands[0]) : id;
}

/// A component of `threadIdx` or `blockIdx`.
bool is_position(const ir::Module& module, ir::ValueId id) {
  const ir::Value& value = module[unconverted(module, id)];
  return value.op == Op::Extract &&
         (module[value.operands[0]].op == Op::LocalId || module[value.operands[0]].op == Op::GroupId);
}

bool is_thread_x(const ir::Module& module, ir::ValueId id) {
  const ir::Value& value = module[unconverted(module, id)];
  return is_position(module, id) && module[value.operands[0]].op == Op::LocalId &&
         module.constant_bits(value.operands[1]) == 0;
}

/// Puts the warp's first thread for `threadIdx.x` in a sum with a multiple of 32. None if it isn't such a sum.
ir::ValueId at_first_lane(ir::Builder& builder, ir::ValueId id, bool is_unsigned) {
  const ir::Module& module = builder.module;
  const ir::Value& value = module[id];
  const Scalar scalar = module[value.type].scalar;
  if (unconverted(module, id) != id) {
    const ir::ValueId inner = at_first_lane(builder, value.operands[0], is_unsigned);
    return inner ? builder.convert(scalar, inner) : inner;
  }
  for (size_t side = 0; side < 2 && value.op == Op::Add; ++side) {
    const ir::ValueId thread = value.operands[side];
    const ir::ValueId start = value.operands[1 - side];
    if (!is_thread_x(module, thread) || passes::known_multiple(module, start) < kWarpSize) continue;
    // Signed division rounds a negative sum upwards. The start of a block, or of one of its rows, is never one.
    const ir::Value& product = module[unconverted(module, start)];
    const auto is_block = [&](ir::ValueId factor) { return is_position(module, factor); };
    const auto is_size = [&](ir::ValueId factor) { return module.constant_bits(factor) == module.workgroup_size[0]; };
    if (!is_unsigned && (product.op != Op::Multiply || std::ranges::none_of(product.operands, is_block) ||
                         std::ranges::none_of(product.operands, is_size))) {
      continue;
    }
    const ir::ValueId warp = builder.op(Op::Divide, {unconverted(module, thread), builder.u32(kWarpSize)});
    const ir::ValueId first = builder.op(Op::Multiply, {warp, builder.u32(kWarpSize)});
    return builder.op(Op::Add, {start, builder.convert(scalar, first)});
  }
  return {};
}

/// Lets the uniformity analysis see that `(blockIdx.x * blockDim.x + threadIdx.x) / 32` is the same across a warp, so
/// that a device with other subgroups can emulate what depends on it.
ir::ValueId reveal_warp_index(ir::Builder& builder, ir::ValueId id) {
  ir::Value& value = builder.module[id];
  if (value.op != Op::Divide && value.op != Op::ShiftRight) return id;
  const Scalar scalar = builder.module[value.type].scalar;
  const uint64_t by = builder.module.constant_bits(value.operands[1]).value_or(0);
  const bool drops_lane = value.op == Op::Divide ? by != 0 && by % kWarpSize == 0 : by >= 5 && by < 32;
  if (!drops_lane || is_float(scalar)) return id;
  const bool rounds_down = !is_signed(scalar) || value.op == Op::ShiftRight;
  if (const ir::ValueId first = at_first_lane(builder, value.operands[0], rounds_down)) value.operands[0] = first;
  return id;
}

}  // namespace

ir::ValidModule finish(ir::Module module, std::span<const ir::ValueId> warp_barriers) {
  passes::simplify(module);
  require_warps(module);
  if (module.attributes.subgroup_size == kWarpSize) ir::rewrite(module, reveal_warp_index);
  narrow_integers(module);
  passes::simplify(module);
  if (!warp_barriers.empty()) {
    const passes::Uniformity uniformity(module);
    if (std::ranges::any_of(warp_barriers, [&](ir::ValueId id) { return uniformity.diverges(id); })) {
      passes::converge_barriers(module);
    }
  }
  return ir::ValidModule(std::move(module));
}

}  // namespace spate::cuda_frontend
