#include "spate/runtime/backends/cpu/shadow.hpp"

#include <utility>

namespace spate::backends::cpu {
namespace {

bool writes(AccessKind kind) { return kind == AccessKind::Write || kind == AccessKind::AtomicWrite; }
bool is_atomic(AccessKind kind) { return kind == AccessKind::AtomicRead || kind == AccessKind::AtomicWrite; }
bool can_race(AccessKind a, AccessKind b) { return (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b)); }

}  // namespace

Shadow::Shadow(uint64_t bytes, uint32_t granule, bool shared_by_workgroups)
    : granule_(granule), shared_by_workgroups_(shared_by_workgroups), pages_((bytes / granule / kPageCells) + 1) {}

const Shadow::Cell* Shadow::find(AccessKind kind, uint64_t cell) const {
  const std::unique_ptr<Page>& page = pages_[cell / kPageCells][std::to_underlying(kind)];
  return page ? &(*page)[cell % kPageCells] : nullptr;
}

std::optional<Conflict> Shadow::note(uint64_t offset, uint32_t bytes, AccessKind kind, const Access& access) {
  for (uint64_t cell = offset / granule_; cell * granule_ < offset + bytes; ++cell) {
    for (const AccessKind other :
         {AccessKind::Write, AccessKind::Read, AccessKind::AtomicWrite, AccessKind::AtomicRead}) {
      const Cell* before = can_race(kind, other) ? find(other, cell) : nullptr;
      if (before == nullptr) continue;
      for (const Access& earlier : *before) {
        if (is_from_another_workgroup(earlier) || (earlier.phase == access.phase && earlier.lane != access.lane)) {
          return Conflict{earlier, other};
        }
      }
    }

    std::unique_ptr<Page>& page = pages_[cell / kPageCells][std::to_underlying(kind)];
    if (!page) page = std::make_unique<Page>();
    Cell& kept = (*page)[cell % kPageCells];
    if (is_from_another_workgroup(kept[0])) continue;  // It conflicts with all that this one would.
    if (kept[0].phase != access.phase) {
      kept = {access, {}};
    } else if (kept[0].lane != access.lane) {
      kept[1] = access;
    }
  }
  return std::nullopt;
}

bool Shadow::is_written(uint64_t offset) const {
  const auto by = [&](AccessKind kind) {
    const Cell* cell = find(kind, offset / granule_);
    return cell != nullptr && (*cell)[0].phase >= first_phase_;
  };
  return by(AccessKind::Write) || by(AccessKind::AtomicWrite);
}

}  // namespace spate::backends::cpu
