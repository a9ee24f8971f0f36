#include "spate/compiler/targets/wgsl/emit_wgsl.hpp"

#include <utility>

#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/hide_faulty_constants.hpp"
#include "spate/compiler/passes/lower_bf16.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/targets/wgsl/printer.hpp"

namespace spate::targets {

using ir::Module;

Program emit_wgsl(Module module, const EmitOptions& options) {
  wgsl::PrintOptions printing{.browser = options.browser};
  const ir::ValidModule legal =
      legalize(std::move(module), options,
               {
                   {"simplify", passes::simplify},
                   {"lower_bf16", passes::lower_bf16},
                   {"legalize_interface", [&](Module& m) { legalize_interface(m, Target::Wgsl, options); }},
                   {"expand_builtins", [](Module& m) { passes::expand_builtins(m, std::array{ir::Op::Erf}); }},
                   {"pin_semantics", [](Module& m) { passes::pin_semantics(m, Target::Wgsl); }},
                   {"simplify", passes::simplify},
                   {"converge_barriers", [&](Module& m) { printing.broadcast = passes::converge_barriers(m); }},
                   {"hide_faulty_constants", passes::hide_faulty_constants},
               });

  const Interface interface = lay_out(*legal, Target::Wgsl, options);
  Program program = interface.program;
  program.entry_point = wgsl::kEntryPoint;
  program.code = wgsl::Printer(legal, interface, printing).print();
  return program;
}

}  // namespace spate::targets
