#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct UniformityOptions {
  /// Compare the invocations of one subgroup of this size; with 0, those of a whole workgroup.
  uint32_t subgroup_size = 0;
  /// Prove no more than WGSL does: writable memory always varies, and a `continue` parts invocations for the whole
  /// loop.
  bool wgsl_rules = false;
};

/// Which values and which control flow may differ between invocations, in what the entry point reaches.
/// It assumes that there are no races, so a load through a uniform pointer is uniform. A call's result is judged from
/// its own arguments; what is inside a function is judged over all of its calls.
class Uniformity {
 public:
  explicit Uniformity(const ir::Module& module, const UniformityOptions& options = {});

  /// Whether invocations that compute the value together may get different results; of a pointer, different places.
  bool varies(ir::ValueId value) const { return value.index < varies_.size() && varies_[value.index]; }
  /// Whether some invocations may run the instruction while others don't.
  bool diverges(ir::ValueId instruction) const { return static_cast<bool>(parted_by(instruction)); }
  /// An `if` whose varying condition makes the instruction diverge, perhaps in a caller; otherwise none.
  ir::ValueId parted_by(ir::ValueId instruction) const {
    return instruction.index < parted_by_.size() ? parted_by_[instruction.index] : ir::ValueId{};
  }

 private:
  std::vector<bool> varies_;
  std::vector<ir::ValueId> parted_by_;
};

}  // namespace spate::passes
