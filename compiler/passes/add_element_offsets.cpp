#include "spate/compiler/passes/add_element_offsets.hpp"

#include <map>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {

void add_element_offsets(ir::Module& module) {
  std::map<ir::ValueId, ir::ValueId> offsets;
  for (const ir::GlobalId id : used_globals(module, ir::Space::Buffer)) {
    const ir::Global& buffer = module[id];
    const ir::ValueId offset =
        add_hidden_uniform(module, buffer.name + "_offset", ir::Role::ElementOffset, 1, buffer.parameters);
    module[module[offset].global()].unit = static_cast<uint32_t>(module.types.stride_of(module[buffer.type].element));
    offsets[buffer.pointer] = offset;
  }
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    ir::Value& value = module[id];
    if (value.op != ir::Op::Element) return id;
    if (const auto found = offsets.find(value.operands[0]); found != offsets.end()) {
      value.operands[1] = builder.op(ir::Op::Add, {builder.load(found->second), value.operands[1]});
    }
    return id;
  });
}

}  // namespace spate::passes
