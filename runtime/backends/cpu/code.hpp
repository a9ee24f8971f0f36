#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::backends::cpu {

/// One scalar of a type, where it lies in memory.
struct Leaf {
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

/// A module, with a place for each of its values. A value takes one register for each of its scalars; a pointer takes
/// one, which holds a byte offset into the variable or global that it leads back to. Registers are used again once
/// their value is dead, as there is a set of them for every invocation of a workgroup.
class Code {
 public:
  /// Throws an Error when a workgroup would need more memory than is reasonable.
  explicit Code(ir::Module module);

  const ir::Module& module() const { return module_; }
  uint32_t invocations() const { return invocations_; }

  uint32_t register_count() const { return register_count_; }
  uint32_t first_register(ir::ValueId value) const { return places_[value.index].first_register; }
  /// Of a value that isn't a pointer.
  const std::vector<Leaf>& leaves(ir::ValueId value) const { return *places_[value.index].leaves; }
  /// Where a member's or an element's registers start among those of the whole.
  uint32_t first_leaf(ir::TypeId whole, uint32_t index) const;
  /// Constants that the code uses, whose registers are filled once.
  const std::vector<ir::ValueId>& constants() const { return constants_; }

  ir::ValueId root(ir::ValueId pointer) const { return places_[pointer.index].root; }
  /// Where a variable lies in an invocation's own memory.
  uint64_t frame_offset(ir::ValueId variable) const { return places_[variable.index].frame_offset; }
  uint64_t frame_bytes() const { return frame_bytes_; }

 private:
  static constexpr uint32_t kUnplaced = UINT32_MAX;
  struct Place {
    uint32_t first_register = kUnplaced;
    uint32_t registers = 0;
    const std::vector<Leaf>* leaves = nullptr;
    ir::ValueId root;
    uint64_t frame_offset = 0;
  };

  const std::vector<Leaf>& leaves_of(ir::TypeId type);
  void place(ir::ValueId id);
  void place_block(ir::BlockId block);
  void check_size(uint64_t bytes_each) const;

  ir::Module module_;
  uint32_t invocations_;
  std::vector<Place> places_;
  std::map<ir::TypeId, std::vector<Leaf>> leaves_;
  std::vector<ir::ValueId> constants_;
  std::multimap<uint32_t, uint32_t> free_registers_;  ///< Runs, by their length.
  uint32_t register_count_ = 0;
  uint64_t frame_bytes_ = 0;
};

}  // namespace spate::backends::cpu
