#include "spate/compiler/targets/cuda/emit_cuda.hpp"

#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/lower_bf16.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"
#include "spate/compiler/passes/replace_divergent_jumps.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/lower_matrices.hpp"
#include "spate/compiler/targets/cuda/matrices/lower_tiles.hpp"
#include "spate/compiler/targets/cuda/printer.hpp"

namespace spate::targets {
namespace {

using cuda::kWarpSize;
using ir::Module;
using ir::Op;

constexpr std::array kLacking{Op::Dot, Op::All, Op::Any};

void fold_subgroup_size(Module& module) {
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    return module[id].op == Op::SubgroupSize ? builder.u32(kWarpSize) : id;
  });
}

void prepare_lane_masks(Module& module) {
  passes::replace_divergent_jumps(module, passes::Meeting::Subgroup, {.subgroup_size = kWarpSize});
}

}  // namespace

Program emit_cuda(Module module, const EmitOptions& options) {
  const bool emulated = emulates_subgroups(module, options);
  const uint32_t subgroup_size = emulated ? 0 : needed_subgroup_size(module);
  const bool tiled = passes::uses_tiles(module);
  cuda::MatrixCode matrices;
  const ir::ValidModule legal =
      legalize(std::move(module), options,
               {
                   {"fold_subgroup_size", fold_subgroup_size, !emulated},
                   {"lower_tiles", [&](Module& m) { cuda::lower_tiles(m, options, matrices); }, tiled},
                   {"lower_matrices", [&](Module& m) { cuda::lower_matrices(m, options, matrices); }},
                   {"simplify", passes::simplify},
                   {"lower_runs", [&](Module& m) { legalize_runs(m, Target::Cuda, options); }},
                   {"lower_bf16", passes::lower_bf16},
                   {"legalize_interface", [&](Module& m) { legalize_interface(m, Target::Cuda, options); }},
                   {"expand_builtins", [](Module& m) { passes::expand_builtins(m, kLacking); }},
                   {"pin_semantics", [](Module& m) { passes::pin_semantics(m, Target::Cuda); }},
                   {"simplify", passes::simplify},
                   {"replace_divergent_jumps", prepare_lane_masks},
               });

  Interface interface = lay_out(*legal, Target::Cuda, options);
  interface.program.requirements.subgroup_size = subgroup_size;
  interface.program.requirements.matrix_units = matrices.units;
  interface.program.tensor_maps = matrices.tensor_maps;
  return cuda::Printer(legal, interface, matrices).print();
}

}  // namespace spate::targets
