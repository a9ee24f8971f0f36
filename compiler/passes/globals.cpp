#include "spate/compiler/passes/globals.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {

std::vector<ir::GlobalId> used_globals(const ir::Module& module, ir::Space space) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  std::vector<ir::GlobalId> found;
  for (uint32_t i = 0; i < module.globals.size(); ++i) {
    const ir::Global& global = module[ir::GlobalId{i}];
    if (uses[i].used() && global.space == space && global.role == ir::Role::Declared) found.push_back({i});
  }
  return found;
}

bool is_among(const ir::Global& global, std::span<const uint32_t> parameters) {
  return std::ranges::find_first_of(global.parameters, parameters) != global.parameters.end();
}

ir::ValueId add_hidden_uniform(ir::Module& module, std::string name, ir::Role role, uint32_t components,
                               std::vector<uint32_t> parameters) {
  const ir::GlobalId made = ir::Builder(module).add_global({.name = std::move(name),
                                                            .space = ir::Space::Uniform,
                                                            .type = module.types.vector(Scalar::U32, components),
                                                            .role = role,
                                                            .parameters = std::move(parameters)});
  return module[made].pointer;
}

void retype(ir::Module& module, ir::GlobalId global, ir::TypeId type) {
  module[global].type = type;
  module[module[global].pointer].type = module.types.pointer(module[global].space, type);
}

void replace_uniform(ir::Module& module, ir::GlobalId uniform, const std::function<ir::ValueId(ir::Builder&)>& read) {
  const ir::ValueId pointer = module[uniform].pointer;
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    const ir::BlockId body = module[function].body;
    std::vector<ir::ValueId> users;
    ir::walk(module, body, [&](ir::ValueId id) {
      if (!module[id].operands.empty() && module[id].operands[0] == pointer) users.push_back(id);
    });
    if (users.empty()) continue;

    const std::vector<ir::ValueId> rest = std::exchange(module[body].values, {});
    ir::Builder builder(module, body);
    builder.span = module[uniform].span;
    const ir::ValueId value = read(builder);
    const ir::ValueId variable = builder.variable(module[uniform].name, module[value].type, value);
    module[body].values.append_range(rest);
    for (const ir::ValueId id : users) {
      ir::Value& user = module[id];
      user.operands[0] = variable;
      if (user.op == ir::Op::Element) user.type = module.types.pointer(ir::Space::Function, module[user.type].element);
    }
  }
}

}  // namespace spate::passes
