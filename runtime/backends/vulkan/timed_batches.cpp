#include "spate/runtime/backends/vulkan/timed_batches.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr size_t kMostIdleBatches = 32;
/// A start and an end. Only a profile has more.
constexpr uint32_t kUsualQueries = 2;

}  // namespace

TimedBatch::TimedBatch(const Context& context, uint32_t count) : queries(count), batch(context) {
  if (context.timestamp_bits == 0) return;
  timestamps = context.create(
      context.api.vkCreateQueryPool, context.api.vkDestroyQueryPool,
      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = queries},
      cleanup);
}

// With the room made here, giving back can't fail.
TimedBatches::TimedBatches(const Context& context) : context_(context) { idle_.reserve(kMostIdleBatches); }

TimedBatches::Lent TimedBatches::take(uint32_t queries) {
  if (const std::scoped_lock lock(mutex_); queries == kUsualQueries && !idle_.empty()) {
    Lent lent(idle_.back().release(), {this});
    idle_.pop_back();
    return lent;
  }
  return Lent(new TimedBatch(context_, queries), {this});
}

void TimedBatches::GiveBack::operator()(TimedBatch* batch) const noexcept {
  std::unique_ptr<TimedBatch> owned(batch);
  if (owned->queries != kUsualQueries || !owned->batch.clear()) return;
  const std::scoped_lock lock(owner->mutex_);
  if (owner->idle_.size() < kMostIdleBatches) owner->idle_.push_back(std::move(owned));
}

}  // namespace spate::backends::vulkan
