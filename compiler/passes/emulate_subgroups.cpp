#include "spate/compiler/passes/emulate_subgroups.hpp"

#include <map>
#include <utility>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/uniformity.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {
namespace {

using ir::Builder;
using ir::Op;
using ir::ValueId;

bool all_meet_at_each_operation(const ir::Module& module) {
  const Uniformity uniformity(module);
  bool all = true;
  ir::walk(module, [&](ValueId id) { all &= !info(module[id].op).is(ir::kCollective) || !uniformity.diverges(id); });
  return all;
}

void check_subgroups_stay_whole(const ir::Module& module, SubgroupSizes sizes) {
  const Uniformity uniformity(module, {.subgroup_size = sizes.needed});
  ir::walk(module, [&](ValueId id) {
    const ir::Value& value = module[id];
    if (!info(value.op).is(ir::kCollective) || !uniformity.diverges(id)) return;
    throw SourceError(
        {.span = value.span,
         .message =
             fmt::format("it needs subgroups of {} and the device has {}; they can't be emulated, because part of "
                         "a subgroup may skip the {} at {}",
                         sizes.needed, sizes.device, info(value.op).name, to_string(value.span)),
         .help = "let all of a subgroup reach it together, or ask subgroup_size() and work at any size",
         .notes = {{module[uniformity.parted_by(id)].span, "this condition may vary within a subgroup"}}});
  });
}

class SubgroupEmulator {
 public:
  SubgroupEmulator(ir::Module& module, uint32_t size)
      : module_(module),
        size_(size),
        invocations_(module.workgroup_size[0] * module.workgroup_size[1] * module.workgroup_size[2]),
        word_(module.types.scalar(Scalar::U32)) {}

  ValueId replace_query(Builder& builder, ValueId id) const {
    switch (module_[id].op) {
      case Op::SubgroupSize: return builder.u32(size_);
      case Op::SubgroupLane: return lane_of(builder, builder.op(Op::LocalIndex));
      case Op::SubgroupId:
        if (invocations_ <= size_) return builder.u32(0);
        return builder.native(Op::Divide, {builder.op(Op::LocalIndex), builder.u32(size_)});
      default: return id;
    }
  }

  ValueId replace_collective(Builder& builder, ValueId id) {
    const ir::Value& value = module_[id];
    if (!info(value.op).is(ir::kCollective)) return id;
    std::vector<ValueId> arguments = value.operands;
    if (value.op == Op::SubgroupBallot) return builder.call(function_for(value.op, Scalar::Bool), arguments);
    const ir::Type& type = module_[value.type];
    std::vector<ValueId> components;
    for (uint32_t i = 0; i < type.count; ++i) {
      arguments[0] = builder.extract(value.operands[0], i);
      components.push_back(builder.call(function_for(value.op, type.scalar), arguments));
    }
    return builder.construct(value.type, std::move(components));
  }

 private:
  ValueId lane_of(Builder& builder, ValueId index) const {
    return builder.op(Op::And, {index, builder.u32(size_ - 1)});
  }

  ValueId slot(Builder& builder, ValueId index) {
    if (!slots_) {
      const ir::TypeId type = module_.types.array(word_, (invocations_ + size_ - 1) / size_ * size_);
      slots_ = builder.add_global({.name = "subgroup_slots", .space = ir::Space::Workgroup, .type = type});
    }
    return builder.element(module_[slots_].pointer, index);
  }

  ValueId read(Builder& builder, Scalar scalar, ValueId index) {
    return from_bits(builder, scalar, builder.load(slot(builder, index)));
  }

  /// Each invocation posts its value, and reads those of its subgroup. The second barrier frees the slots.
  ir::FunctionId function_for(Op op, Scalar scalar) {
    ir::FunctionId& function = functions_[{op, scalar}];
    if (function) return function;
    Builder builder(module_);
    std::vector<ir::Member> parameters{{"value", module_.types.scalar(scalar)}};
    if (info(op).operands().size() == 2) parameters.push_back({"lane", word_});
    const ir::TypeId result = op == Op::SubgroupBallot ? module_.types.vector(Scalar::U32, 4) : parameters[0].type;
    function = builder.add_function(fmt::format("{}_{}", info(op).name, name_of(scalar)), parameters, result);
    builder.block = module_[function].body;

    const std::vector<ValueId>& arguments = module_[function].parameters;
    const ValueId own = builder.named("own", builder.op(Op::LocalIndex));
    builder.store(slot(builder, own), to_bits(builder, arguments[0]));
    builder.op(Op::Barrier);
    const ValueId gathered = gather(builder, op, scalar, own, arguments.back());
    builder.op(Op::Barrier);
    builder.jump(Op::Return, gathered);
    return function;
  }

  ValueId gather(Builder& builder, Op op, Scalar scalar, ValueId own, ValueId lane) {
    const ValueId first = builder.named("first", builder.op(Op::And, {own, builder.u32(~(size_ - 1))}));
    const auto plus = [&](ValueId index, uint32_t count) { return builder.op(Op::Add, {index, builder.u32(count)}); };
    const auto end = [&] { return builder.op(Op::Min, {plus(first, size_), builder.u32(invocations_)}); };
    const auto fold = [&](Op combine, ValueId start, ValueId from, ValueId to) {
      const ValueId total = builder.variable("total", module_[start].type, start);
      for_each(builder, from, to, [&](ValueId index) {
        builder.store(total, builder.op(combine, {builder.load(total), read(builder, scalar, index)}));
      });
      return builder.load(total);
    };
    const auto reduce = [&](Op combine, ValueId to) {
      const ValueId start = read(builder, scalar, first);
      return fold(combine, start, plus(first, 1), to);
    };

    switch (op) {
      case Op::SubgroupFirst: return read(builder, scalar, first);
      case Op::SubgroupShuffle: return read(builder, scalar, builder.op(Op::Or, {first, lane_of(builder, lane)}));
      case Op::SubgroupShuffleXor: return read(builder, scalar, builder.op(Op::Xor, {own, lane_of(builder, lane)}));
      case Op::SubgroupAdd: return reduce(Op::Add, end());
      case Op::SubgroupMin: return reduce(Op::Min, end());
      case Op::SubgroupMax: return reduce(Op::Max, end());
      case Op::SubgroupInclusiveAdd: return reduce(Op::Add, plus(own, 1));
      case Op::SubgroupExclusiveAdd: return fold(Op::Add, builder.zero(module_.types.scalar(scalar)), first, own);
      case Op::SubgroupBallot: return ballot(builder, first, end());
      default: bug("{} can't be emulated", info(op).name);
    }
  }

  ValueId ballot(Builder& builder, ValueId first, ValueId end) {
    const ValueId votes = builder.variable("votes", module_.types.vector(Scalar::U32, 4));
    for_each(builder, first, end, [&](ValueId index) {
      const ValueId lane = lane_of(builder, index);
      const ValueId word = builder.element(votes, shift_down(builder, lane, builder.u32(5)));
      const ValueId vote = builder.op(Op::ShiftLeft, {read(builder, Scalar::U32, index), lane});
      builder.store(word, builder.op(Op::Or, {builder.load(word), vote}));
    });
    return builder.load(votes);
  }

  void for_each(Builder& builder, ValueId from, ValueId to, const std::function<void(ValueId)>& visit) const {
    const ValueId counter = builder.variable("other", word_, from);
    builder.loop(
        [&] {
          const ValueId index = builder.load(counter);
          builder.branch(builder.op(Op::GreaterEqual, {index, to}), [&] { builder.jump(Op::Break); });
          visit(index);
        },
        [&] { builder.store(counter, builder.op(Op::Add, {builder.load(counter), builder.u32(1)})); });
  }

  ir::Module& module_;
  uint32_t size_;
  uint32_t invocations_;
  ir::TypeId word_;
  ir::GlobalId slots_;
  std::map<std::pair<Op, Scalar>, ir::FunctionId> functions_;
};

}  // namespace

void emulate_subgroups(ir::Module& module, SubgroupSizes sizes) {
  SubgroupEmulator emulator(module, sizes.needed);
  // The queries go first: as constants, they let more control flow be shown uniform.
  ir::rewrite(module, [&](Builder& builder, ValueId id) { return emulator.replace_query(builder, id); });
  const bool all_meet = all_meet_at_each_operation(module);
  if (!all_meet) check_subgroups_stay_whole(module, sizes);
  ir::rewrite(module, [&](Builder& builder, ValueId id) { return emulator.replace_collective(builder, id); });
  module.attributes.subgroup_size = 0;
  // A subgroup that would have skipped an operation only waits at its barriers, and nobody reads its slots.
  if (!all_meet) converge_barriers(module);
}

}  // namespace spate::passes
