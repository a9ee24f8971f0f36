#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spate/compiler/package/kernel.hpp"
#include "spate/runtime/hal/plan.hpp"

namespace spate::hal {

/// Gives a formula the integer uniforms of a launch. It refers to its arguments.
UniformReader uniform_reader(const KernelInfo& kernel, std::span<const Operand> operands,
                             std::span<const std::byte> dynamic_values);

/// A dispatch's argument block, laid out as its program's fields say.
std::vector<std::byte> pack_arguments(const Dispatch& dispatch, uint64_t dynamic_address);

/// The content of one uniform buffer that serves every Arguments binding of a plan.
struct ArgumentBuffer {
  struct Slice {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };

  std::vector<std::byte> bytes;  ///< A multiple of kMemoryAlignment, as each slice's offset is.
  std::vector<Slice> slices;     ///< One for each step; empty where it has no such binding.
};
ArgumentBuffer gather_arguments(const Plan& plan, uint64_t dynamic_address);

/// The range for each of a step's bindings, given the memory that holds the plan's dynamic values and ArgumentBuffer.
std::vector<Range> bound_ranges(const Dispatch& dispatch, const Range& dynamic_values, const Range& arguments);

}  // namespace spate::hal
