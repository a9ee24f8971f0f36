#include "spate/compiler/targets/common/pipeline.hpp"

#include <utility>

namespace spate::targets {

void run_passes(ir::Module& module, const EmitOptions& options, std::initializer_list<Pass> passes) {
  for (const Pass& pass : passes) {
    if (!pass.wanted) continue;
    pass.run(module);
    if (options.after_pass) options.after_pass(pass.name, module);
  }
}

ir::ValidModule legalize(ir::Module module, const EmitOptions& options, std::initializer_list<Pass> passes) {
  run_passes(module, options, passes);
  return ir::ValidModule(std::move(module));
}

}  // namespace spate::targets
