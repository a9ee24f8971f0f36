#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace spate::detail {

/// Some bytes, at least one, that a step reads or writes.
struct Access {
  const void* memory = nullptr;
  uint64_t begin = 0;
  uint64_t end = 0;
  bool writes = false;
};

/// Says which steps need a barrier first: those with a hazard against a step since the last barrier.
class BarrierTracker {
 public:
  bool add(std::span<const Access> step);

 private:
  /// For each memory, disjoint ranges: from begin to end.
  using Ranges = std::unordered_map<const void*, std::map<uint64_t, uint64_t>>;

  static bool overlaps(const Ranges& ranges, const Access& access);
  static void insert(Ranges& ranges, const Access& access);

  Ranges read_;
  Ranges written_;
};

/// Says which earlier steps each step waits for, leaving out those that it reaches through another.
///
/// To keep the cost of a step bounded, a read that has very many earlier readers, or that spans very many separately
/// used pieces, is ordered as a write would be.
class DependencyTracker {
 public:
  /// Steps are numbered from 0 in the order in which they are added. The result rises.
  std::vector<uint32_t> add(std::span<const Access> step);

 private:
  static constexpr size_t kMostReaders = 64;
  static constexpr ptrdiff_t kMostSegments = 32;
  static constexpr uint32_t kWindow = 1024;

  /// The bytes from its key to the next segment's.
  struct Segment {
    std::optional<uint32_t> writer;
    std::vector<uint32_t> readers;  ///< Since the writer.
  };
  using Segments = std::map<uint64_t, Segment>;

  struct Node {
    std::bitset<kWindow> ancestors;  ///< Bit n is the step n before this one.
    uint32_t chain = 0;              ///< The first step of a path that leads here; it serves beyond the window.
    bool continued = false;          ///< Whether a later step has taken the path on.
  };

  static Segments::iterator split(Segments& segments, uint64_t at);
  void touch(const Access& access, uint32_t step, std::vector<uint32_t>& hazards);
  std::vector<uint32_t> reduce(std::vector<uint32_t> hazards, uint32_t step);

  std::unordered_map<const void*, Segments> memories_;
  std::vector<Node> nodes_;
};

}  // namespace spate::detail
