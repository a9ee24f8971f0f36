#pragma once

#include <cstddef>
#include <deque>
#include <set>
#include <span>
#include <vector>

#include "spate/runtime/backends/cpu/registers.hpp"
#include "spate/runtime/backends/cpu/reporter.hpp"
#include "spate/runtime/backends/cpu/shadow.hpp"

namespace spate::backends::cpu {

/// All the memory that a dispatch can touch, and the instructions that touch it. Every access is checked.
class AddressSpace {
 public:
  /// `arguments` has the bytes of each parameter: a buffer's view, or a uniform's value.
  AddressSpace(const Code& code, std::span<const std::span<std::byte>> arguments, Registers& registers,
               Reporter& reporter);

  void start_workgroup();

  void variable(ir::ValueId id, const Lanes& lanes);
  void element(ir::ValueId id, const Lanes& lanes);
  void load(ir::ValueId id, const Lanes& lanes);
  void store(ir::ValueId id, const Lanes& lanes);
  void atomic(ir::ValueId id, const Lanes& lanes);

 private:
  /// The memory of one variable or global.
  struct Region {
    std::span<std::byte> bytes;
    uint64_t lane_stride = 0;  ///< A variable has a copy for each invocation.
    Shadow* shadow = nullptr;  ///< None where no race can be.
    uint64_t shadow_offset = 0;
    bool starts_unwritten = false;
  };

  void watch_written_buffers();
  Region region_of(ir::ValueId pointer);
  /// Checks one scalar's access, and gives its address.
  std::byte* reach(const Region& region, ir::ValueId id, uint32_t lane, uint64_t offset, uint32_t bytes,
                   AccessKind kind);
  void write(ir::ValueId id, ir::ValueId pointer, ir::ValueId value, const Lanes& lanes);
  /// As the source would spell it: "tile[3].x".
  std::string name_of_place(ir::ValueId pointer, uint64_t offset, ir::TypeId down_to = {}) const;

  const Code& code_;
  const ir::Module& module_;
  Registers& registers_;
  Reporter& reporter_;
  std::vector<Region> globals_;
  std::vector<std::byte> frames_;
  std::deque<std::vector<std::byte>> workgroup_memory_;
  std::deque<Shadow> shadows_;
  std::set<ir::ValueId> atomic_stores_;  ///< The exchanges whose results aren't used, which read nothing.
};

}  // namespace spate::backends::cpu
