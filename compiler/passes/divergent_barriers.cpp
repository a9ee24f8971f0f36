#include "spate/compiler/passes/divergent_barriers.hpp"

#include <map>

#include <fmt/format.h>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/meetings.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::passes {

using ir::Op;
using ir::ValueId;

void warn_of_divergent_barriers(const ir::Module& module, Diagnostics& diagnostics) {
  const Meetings meetings(module, Meeting::Workgroup);
  if (!meetings.in(module.entry)) return;
  const Uniformity uniformity(module);

  std::vector<ValueId> barriers;
  std::vector<ir::FunctionId> home(module.values.size());
  std::map<std::pair<ir::FunctionId, ValueId>, ValueId> calls;  // By callee, and by the branch that parts its callers.
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    ir::walk(module, module[function].body, [&](ValueId id) {
      home[id.index] = function;
      if (!uniformity.diverges(id)) return;
      if (module[id].op == Op::Barrier) barriers.push_back(id);
      if (module[id].op == Op::Call) calls.try_emplace({module[id].callee(), uniformity.parted_by(id)}, id);
    });
  }

  for (const ValueId barrier : barriers) {
    const ValueId branch = uniformity.parted_by(barrier);
    Diagnostic warning{.severity = Severity::Warning,
                       .span = module[barrier].span,
                       .message = "this barrier may not be reached by every invocation of the workgroup",
                       .help = "let all invocations reach the barrier, and put only the work under the condition"};
    for (ir::FunctionId function = home[barrier.index]; function != home[branch.index];) {
      const ValueId call = calls.at({function, branch});
      warning.notes.push_back({module[call].span, fmt::format("`{}` is called here", module[function].name)});
      function = home[call.index];
    }
    // A condition with a name was written elsewhere, and it is the branch that matters.
    const ir::Value& condition = module[module[branch].operands[0]];
    const bool in_place = condition.name.empty() && condition.span.file != nullptr;
    warning.notes.push_back({in_place ? condition.span : module[branch].span, "this condition varies by invocation"});
    diagnostics.report(std::move(warning));
  }
}

}  // namespace spate::passes
