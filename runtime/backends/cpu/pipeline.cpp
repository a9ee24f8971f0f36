#include "spate/runtime/backends/cpu/pipeline.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/passes/lower_matrices.hpp"
#include "spate/compiler/passes/lower_runs.hpp"
#include "spate/compiler/passes/share_transcendentals.hpp"
#include "spate/compiler/passes/tiles/lower_tiles.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/runtime/backends/cpu/interpreter.hpp"
#include "spate/runtime/backends/cpu/memory.hpp"

namespace spate::backends::cpu {
namespace {

/// The IR as the front end made it, so that the interpreter can be the oracle for the passes too.
ir::Module module_of(const CompiledKernel& kernel, uint32_t subgroup_size) {
  if (kernel.ir.empty()) fail("its package has no IR to interpret");
  ir::Module module = *ir::deserialize(kernel.ir);
  if (module.workgroup_size != kernel.info.workgroup_size) fail("its IR and its package disagree about the workgroup");
  passes::lower_tiles(module);
  const uint32_t needed = targets::needed_subgroup_size(module);
  passes::lower_matrices(module, {.subgroup_size = needed != 0 ? needed : subgroup_size, .checked = true});
  passes::check_and_split_runs(module);
  passes::share_transcendentals(module);
  return module;
}

}  // namespace

Pipeline::Pipeline(const CompiledKernel& kernel, uint32_t subgroup_size)
    : hal::Pipeline({}),
      parameters_(kernel.info.parameters),
      code_(module_of(kernel, subgroup_size)),
      subgroup_size_(targets::needed_subgroup_size(code_.module())) {
  if (subgroup_size_ == 0) subgroup_size_ = subgroup_size;
}

void Pipeline::run(const hal::Dispatch& dispatch, const hal::Inputs& inputs) const {
  std::vector<hal::Operand> operands = dispatch.operands;
  std::vector<std::span<std::byte>> arguments(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    hal::Operand& operand = operands[i];
    const Parameter& parameter = parameters_[i];
    if (parameter.kind == ParameterKind::Uniform) arguments[i] = operand.value;
    if (operand.view.memory != nullptr) arguments[i] = Memory::bytes_of(operand.view);
    if (operand.dynamic_word) {
      std::memcpy(operand.value.data(), &inputs.values[*operand.dynamic_word * sizeof(uint32_t)],
                  size_t{parameter.components} * bytes_of(parameter.scalar));
    }
  }
  const Groups groups = dispatch.dynamic_grid ? inputs.grids[*dispatch.dynamic_grid] : dispatch.groups;
  interpret(code_, {.arguments = arguments, .groups = groups, .subgroup_size = subgroup_size_});
}

}  // namespace spate::backends::cpu
