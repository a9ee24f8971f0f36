#include "spate/compiler/passes/split_grid.hpp"

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {

void split_grid(ir::Module& module) {
  using ir::Op;
  const ir::ValueId offset = add_hidden_uniform(module, "group_offset", ir::Role::GroupOffset, 3);
  const ir::ValueId count = add_hidden_uniform(module, "group_count", ir::Role::GroupCount, 3);
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    const Op op = module[id].op;
    if (op == Op::GroupCount) return builder.load(count);
    if (op != Op::GroupId && op != Op::GlobalId) return id;
    ir::ValueId start = builder.load(offset);
    if (op == Op::GlobalId) {
      const auto [x, y, z] = module.workgroup_size;
      const ir::ValueId size = builder.construct(module[id].type, {builder.u32(x), builder.u32(y), builder.u32(z)});
      start = builder.op(Op::Multiply, {start, size});
    }
    return builder.op(Op::Add, {builder.op(op), start});
  });
}

}  // namespace spate::passes
