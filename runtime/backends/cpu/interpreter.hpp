#pragma once

#include <cstddef>
#include <span>

#include "spate/compiler/package/grid.hpp"
#include "spate/runtime/backends/cpu/code.hpp"

namespace spate::backends::cpu {

struct Launch {
  /// The bytes of each parameter: a buffer's view, or a uniform's value.
  std::span<const std::span<std::byte>> arguments;
  Groups groups{};
  uint32_t subgroup_size = 0;
};

/// Runs a dispatch, and throws a SourceError at the kernel's first fault.
///
/// A workgroup runs in lockstep, each instruction for the invocations whose control flow reaches it. That makes plain
/// who meets at a barrier or in a subgroup operation. It hides no race, as those are found from the accesses alone.
void interpret(const Code& code, const Launch& launch);

}  // namespace spate::backends::cpu
