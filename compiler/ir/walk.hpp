#pragma once

#include <functional>
#include <vector>

#include "spate/compiler/ir/builder.hpp"

namespace spate::ir {

/// Visits a block's instructions in order, each before those nested in it.
void walk(const Module& module, BlockId block, const std::function<void(ValueId)>& visit);
/// Visits every instruction that the entry point reaches.
void walk(const Module& module, const std::function<void(ValueId)>& visit);

/// The functions that `root` reaches, callees first and `root` last.
std::vector<FunctionId> reached_functions(const Module& module, FunctionId root);

/// The variable or the global's pointer that a pointer leads back to.
ValueId root_of(const Module& module, ValueId pointer);

/// Whether control can reach the end of the block.
bool falls_through(const Module& module, BlockId block);

struct GlobalUse {
  bool reads = false;
  bool writes = false;
  bool atomic = false;  ///< An atomic operation also counts as a read and, unless it only loads, as a write.

  bool used() const { return reads || writes; }
};
/// What the code reached from `root` does with each global, by index.
std::vector<GlobalUse> global_uses(const Module& module, FunctionId root);

/// Decides one instruction's fate. Its operands are already the replacements, and the builder stands where it stood.
/// Return it to keep it (changed or not) after whatever was built; another value to replace it; none to drop it.
/// Nested blocks are rewritten before the instruction that holds them. What a rule builds is not visited.
using Rule = std::function<ValueId(Builder&, ValueId)>;

/// Applies a rule to every instruction of one function, or of all that the entry point reaches, callees first.
/// What follows a jump is dropped.
void rewrite(Module& module, FunctionId function, const Rule& rule);
void rewrite(Module& module, const Rule& rule);

}  // namespace spate::ir
