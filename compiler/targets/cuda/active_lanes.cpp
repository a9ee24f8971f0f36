#include "spate/compiler/targets/cuda/active_lanes.hpp"

#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/meetings.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::targets::cuda {
namespace {

using namespace ir;

/// Throughout, `lanes` is the mask of those present; none means all 32.
class LaneTracker {
 public:
  LaneTracker(Module& module, const passes::Meetings& meetings)
      : module_(module),
        meetings_(meetings),
        uniformity_(module, {.subgroup_size = kWarpSize}),
        word_(module.types.scalar(Scalar::U32)) {}

  void track(FunctionId function) {
    const BlockId body = module_[function].body;
    const bool is_given_lanes = uniformity_.diverges(module_[body].values[0]);
    track_block(body, {}, [&](Builder& builder) {
      if (!is_given_lanes) return launched_lanes(builder);
      return module_[function].parameters.emplace_back(
          module_.values.add({.op = Op::Parameter, .type = word_, .name = "lanes"}));
    });
  }

 private:
  ValueId launched_lanes(Builder& builder) const {
    const auto& size = module_.workgroup_size;
    const uint32_t invocations = size[0] * size[1] * size[2];
    const uint32_t rest = invocations % kWarpSize;
    if (rest == 0) return {};
    const ValueId last = builder.u32((1U << rest) - 1);
    if (invocations == rest) return last;
    const ValueId is_whole = builder.op(Op::Less, {builder.op(Op::LocalIndex), builder.u32(invocations - rest)});
    return builder.named("lanes", builder.select(is_whole, mask(builder, {}), last));
  }

  static ValueId mask(Builder& builder, ValueId lanes) { return lanes ? lanes : builder.u32(UINT32_MAX); }

  static ValueId lanes_where(Builder& builder, ValueId lanes, ValueId condition, bool holds) {
    const ValueId votes = builder.op(Op::SubgroupBallot, {holds ? condition : builder.op(Op::Not, {condition})});
    if (lanes) builder.module[votes].operands.push_back(lanes);
    return builder.named("lanes", builder.extract(votes, 0));
  }

  /// `in_loop` is the variable that holds the lanes from turn to turn, when the block is a loop's that needs one.
  void track_block(BlockId block, ValueId in_loop, const std::function<ValueId(Builder&)>& first_lanes) {
    const std::vector<ValueId> values = std::exchange(module_[block].values, {});
    Builder builder(module_, block);
    ValueId lanes = first_lanes(builder);
    for (const ValueId id : values) {
      const auto goes_on = in_loop ? passes::loop_goes_on_when(module_, id) : std::nullopt;
      if (goes_on && uniformity_.varies(module_[id].operands[0])) {
        lanes = lanes_where(builder, lanes, module_[id].operands[0], *goes_on);
        builder.store(in_loop, lanes);
      } else if (meetings_.at(id)) {
        track_meeting(builder, module_[id], lanes);
      }
      module_[block].values.push_back(id);
    }
  }

  void track_meeting(Builder& builder, Value& value, ValueId lanes) {
    if (value.op == Op::If) {
      const bool parts = uniformity_.varies(value.operands[0]);
      const ValueId taken = parts ? lanes_where(builder, lanes, value.operands[0], true) : lanes;
      track_block(value.blocks[0], {}, [&](Builder&) { return taken; });
      track_block(value.blocks[1], {}, [&](Builder& inner) {
        return parts ? inner.named("lanes", inner.op(Op::Xor, {mask(inner, lanes), taken})) : lanes;
      });
    } else if (value.op == Op::Loop) {
      const std::vector<ValueId>& body = module_[value.blocks[0]].values;
      const bool parts = !body.empty() && uniformity_.diverges(body[0]);
      const ValueId in_loop = parts ? builder.variable("lanes_in_loop", word_, mask(builder, lanes)) : ValueId{};
      for (const BlockId block : value.blocks) {
        track_block(block, in_loop, [&](Builder& inner) { return parts ? inner.load(in_loop) : lanes; });
      }
    } else if (value.op == Op::Call) {
      if (module_[value.callee()].parameters.size() > value.operands.size())
        value.operands.push_back(mask(builder, lanes));
    } else if (lanes) {
      value.operands.push_back(lanes);
    }
  }

  Module& module_;
  const passes::Meetings& meetings_;
  passes::Uniformity uniformity_;
  TypeId word_;
};

}  // namespace

Module with_active_lanes(Module module) {
  const passes::Meetings meetings(module, passes::Meeting::Subgroup);
  if (!meetings.in(module.entry)) return module;
  LaneTracker tracker(module, meetings);
  for (const FunctionId function : reached_functions(module, module.entry)) {
    if (meetings.in(function)) tracker.track(function);
  }
  return module;
}

}  // namespace spate::targets::cuda
