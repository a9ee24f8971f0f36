#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "spate/compiler/frontends/spirv/binary.hpp"

namespace spate::spirv_frontend {

/// What a function, with all that it calls, does with memory.
struct Effects {
  std::set<Id> globals;  ///< The variables outside functions that it uses.
  /// How many times the code stores to each variable or parameter. A write of any other kind counts as several.
  std::unordered_map<Id, uint32_t> writes;

  bool stores_once(Id variable) const { return writes.contains(variable) && writes.at(variable) == 1; }
};

class EffectTable {
 public:
  explicit EffectTable(const Binary& binary) : binary_(binary) {}

  const Effects& operator[](Id function);

 private:
  void note(const Instruction& instruction, Effects& effects);
  void note_pointer(Id pointer, uint32_t writes, Effects& effects) const;

  const Binary& binary_;
  std::unordered_map<Id, Effects> known_;
  uint32_t depth_ = 0;
};

bool is_access_chain(SpvOp op);
bool is_atomic(SpvOp op);

}  // namespace spate::spirv_frontend
