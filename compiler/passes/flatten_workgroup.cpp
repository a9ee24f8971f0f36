#include "spate/compiler/passes/flatten_workgroup.hpp"

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {

void flatten_workgroup(ir::Module& module) {
  using ir::Op;
  const auto [width, height, depth] = module.workgroup_size;
  if (height * depth == 1) return;
  bool uses_subgroups = false;
  ir::walk(module, [&](ir::ValueId id) { uses_subgroups |= info(module[id].op).is(ir::kSubgroup); });
  if (!uses_subgroups) return;

  module.workgroup_size = {width * height * depth, 1, 1};
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    const ir::Value& value = module[id];
    if (value.op != Op::LocalId && value.op != Op::GlobalId) return id;
    const ir::ValueId index = builder.op(Op::LocalIndex);
    const ir::ValueId row = builder.native(Op::Divide, {index, builder.u32(width)});
    const ir::ValueId local = builder.construct(value.type, {builder.native(Op::Remainder, {index, builder.u32(width)}),
                                                             builder.native(Op::Remainder, {row, builder.u32(height)}),
                                                             builder.native(Op::Divide, {row, builder.u32(height)})});
    if (value.op == Op::LocalId) return local;
    const ir::ValueId size =
        builder.construct(value.type, {builder.u32(width), builder.u32(height), builder.u32(depth)});
    return builder.op(Op::Add, {builder.op(Op::Multiply, {builder.op(Op::GroupId), size}), local});
  });
}

}  // namespace spate::passes
