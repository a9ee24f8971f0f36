#pragma once

#include <set>
#include <span>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/frontends/spirv/binary.hpp"
#include "spate/compiler/ir/module.hpp"

namespace spate::spirv_frontend {

/// The IR has no fence, as WGSL has none: its barrier orders a workgroup's memory, and its atomics order nothing. A
/// fence adds to that only where an atomic operation tells another invocation that plain stores are ready. So fences
/// are left out, and a kernel that may pass data in that way is refused.
class Fences {
 public:
  explicit Fences(const Binary& binary) : binary_(binary) {}

  /// Takes note of `code[at]` if it orders memory.
  void note(std::span<const Instruction* const> code, size_t at, Span span);
  /// `coherent` has the pointers of the buffers whose stores other workgroups are meant to see.
  void check(const ir::Module& module, const std::set<ir::ValueId>& coherent, Diagnostics& diagnostics) const;

 private:
  struct Fence {
    Span span;
    bool orders_workgroup_memory = false;
    bool orders_buffers = false;
    bool reaches_device = false;
    bool has_barrier = false;
  };

  const Binary& binary_;
  std::vector<Fence> fences_;
};

}  // namespace spate::spirv_frontend
