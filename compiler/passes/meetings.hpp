#pragma once

#include <optional>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Where invocations meet: the whole workgroup at barriers, or each subgroup at its operations.
enum class Meeting : uint8_t { Workgroup, Subgroup };

/// Finds the meetings of one kind in what the entry point reaches.
class Meetings {
 public:
  Meetings(const ir::Module& module, Meeting kind);

  /// Whether the instruction is a meeting, holds one, or calls a function that does.
  bool at(ir::ValueId id) const { return id.index < instructions_.size() && instructions_[id.index]; }
  bool in(ir::FunctionId id) const { return id.index < functions_.size() && functions_[id.index]; }

 private:
  bool mark(const ir::Module& module, Meeting kind, ir::BlockId block);

  std::vector<bool> instructions_;
  std::vector<bool> functions_;
};

/// For `if c { break }` and `if c {} else { break }`: the value of c with which the loop goes on.
std::optional<bool> loop_goes_on_when(const ir::Module& module, ir::ValueId instruction);

}  // namespace spate::passes
