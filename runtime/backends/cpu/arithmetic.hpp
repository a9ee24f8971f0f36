#pragma once

#include "spate/runtime/backends/cpu/registers.hpp"

namespace spate::backends::cpu {

/// Runs an instruction for which ir::can_evaluate holds.
void run_arithmetic(const ir::Module& module, ir::ValueId id, const Lanes& lanes, Registers& registers);

/// Runs an operation that the active invocations of each subgroup do together.
void run_collective(const ir::Module& module, ir::ValueId id, const Lanes& lanes, uint32_t subgroup_size,
                    Registers& registers);

/// One scalar step of ir::evaluate.
uint64_t combine(ir::Op op, Scalar scalar, uint64_t a, uint64_t b);

}  // namespace spate::backends::cpu
