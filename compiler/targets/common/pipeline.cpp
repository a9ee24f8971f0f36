#include "spate/compiler/targets/common/pipeline.hpp"

#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/compute_zero.hpp"

namespace spate::targets {

ir::Module copy_for_target(const ir::ValidModule& module) {
  // Dropping them first also drops what only they use.
  ir::Module copy = *module;
  ir::rewrite(copy, [&](ir::Builder&, ir::ValueId id) {
    return copy[id].op == ir::Op::Print || copy[id].op == ir::Op::Assert ? ir::ValueId{} : id;
  });
  return copy;
}

void run_passes(ir::Module& module, const EmitOptions& options, std::initializer_list<Pass> passes) {
  for (const Pass& pass : passes) {
    if (!pass.wanted) continue;
    pass.run(module);
    if (options.after_pass) options.after_pass(pass.name, module);
  }
}

ir::ValidModule legalize(ir::Module module, const EmitOptions& options, std::initializer_list<Pass> passes) {
  run_passes(module, options, passes);
  run_passes(module, options, {{"compute_zero", passes::compute_zero, options.plain_interface}});
  return ir::ValidModule(std::move(module));
}

}  // namespace spate::targets
