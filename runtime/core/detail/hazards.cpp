#include "spate/runtime/core/detail/hazards.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace spate::detail {

bool BarrierTracker::overlaps(const Ranges& ranges, const Access& access) {
  const auto found = ranges.find(access.memory);
  if (found == ranges.end()) return false;
  const auto after = found->second.lower_bound(access.end);
  return after != found->second.begin() && std::prev(after)->second > access.begin;
}

void BarrierTracker::insert(Ranges& ranges, const Access& access) {
  std::map<uint64_t, uint64_t>& set = ranges[access.memory];
  uint64_t begin = access.begin;
  uint64_t end = access.end;
  for (auto after = set.upper_bound(end); after != set.begin() && std::prev(after)->second >= begin;) {
    const auto touching = std::prev(after);
    begin = std::min(begin, touching->first);
    end = std::max(end, touching->second);
    after = set.erase(touching);
  }
  set.emplace(begin, end);
}

bool BarrierTracker::add(std::span<const Access> step) {
  const bool hazard = std::ranges::any_of(step, [&](const Access& access) {
    return overlaps(written_, access) || (access.writes && overlaps(read_, access));
  });
  if (hazard) *this = {};
  for (const Access& access : step) insert(access.writes ? written_ : read_, access);
  return hazard;
}

DependencyTracker::Segments::iterator DependencyTracker::split(Segments& segments, uint64_t at) {
  const auto holder = std::prev(segments.upper_bound(at));
  return segments.try_emplace(at, holder->second).first;
}

void DependencyTracker::touch(const Access& access, uint32_t step, std::vector<uint32_t>& hazards) {
  Segments& segments = memories_[access.memory];
  segments.try_emplace(0);
  const auto first = split(segments, access.begin);
  const auto last = split(segments, access.end);
  const auto crowded = [](const auto& entry) { return entry.second.readers.size() >= kMostReaders; };
  const bool exclusive =
      access.writes || std::distance(first, last) > kMostSegments || std::any_of(first, last, crowded);

  for (auto entry = first; entry != last; ++entry) {
    Segment& segment = entry->second;
    if (segment.writer) hazards.push_back(*segment.writer);
    if (exclusive) hazards.insert(hazards.end(), segment.readers.begin(), segment.readers.end());
    segment.readers.push_back(step);
  }
  if (exclusive) {
    segments.erase(std::next(first), last);
    first->second = {.writer = step};
  }
}

std::vector<uint32_t> DependencyTracker::reduce(std::vector<uint32_t> hazards, uint32_t step) {
  std::erase(hazards, step);
  std::ranges::sort(hazards, std::greater());

  Node node{.chain = step};
  std::vector<uint32_t> kept;
  std::unordered_set<uint32_t> reached_chains;
  for (const uint32_t earlier : hazards) {
    Node& other = nodes_[earlier];
    const uint32_t distance = step - earlier;
    const bool on_reached_chain = !reached_chains.insert(other.chain).second;
    if (on_reached_chain || (distance < kWindow && node.ancestors[distance])) continue;
    kept.push_back(earlier);
    node.ancestors |= other.ancestors << distance;
    if (node.chain == step && !other.continued) {
      node.chain = other.chain;
      other.continued = true;
    }
  }
  node.ancestors.set(0);
  nodes_.push_back(node);
  std::ranges::reverse(kept);
  return kept;
}

std::vector<uint32_t> DependencyTracker::add(std::span<const Access> step) {
  const auto number = static_cast<uint32_t>(nodes_.size());
  std::vector<uint32_t> hazards;
  for (const Access& access : step) touch(access, number, hazards);
  return reduce(std::move(hazards), number);
}

}  // namespace spate::detail
