#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::backends::cpu {

enum class AccessKind : uint8_t { Read, Write, AtomicRead, AtomicWrite };

/// Workgroups run one after another, and a phase is the time between two barriers of one; phases count up from 1.
struct Access {
  uint64_t phase = 0;  ///< 0 for no access.
  uint32_t lane = 0;
  ir::ValueId instruction;
};

struct Conflict {
  Access access;
  AccessKind kind;
};

/// Remembers enough of the accesses to a piece of memory to find every race in it, in whatever order they ran here.
class Shadow {
 public:
  /// `granule` is the size of the smallest access. Workgroup memory isn't `shared_by_workgroups`, and starts anew.
  Shadow(uint64_t bytes, uint32_t granule, bool shared_by_workgroups);

  void start_workgroup(uint64_t phase) { first_phase_ = phase; }

  /// Notes an access, and gives an earlier one that nothing orders it with.
  std::optional<Conflict> note(uint64_t offset, uint32_t bytes, AccessKind kind, const Access& access);
  /// Whether this workgroup has written the granule.
  bool is_written(uint64_t offset) const;

 private:
  static constexpr uint64_t kPageCells = 1024;
  /// Two accesses by different invocations: whoever comes later conflicts with one of them at least.
  using Cell = std::array<Access, 2>;
  using Page = std::array<Cell, kPageCells>;

  const Cell* find(AccessKind kind, uint64_t cell) const;
  bool is_from_another_workgroup(const Access& earlier) const {
    return shared_by_workgroups_ && earlier.phase != 0 && earlier.phase < first_phase_;
  }

  uint32_t granule_;
  bool shared_by_workgroups_;
  uint64_t first_phase_ = 0;
  std::vector<std::array<std::unique_ptr<Page>, 4>> pages_;  ///< For each kind, made when it is first needed.
};

}  // namespace spate::backends::cpu
