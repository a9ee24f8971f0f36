#include "spate/hub/host/generation.hpp"

namespace spate::hub {

void Feed::push(Event event) {
  const std::scoped_lock lock(mutex_);
  events_.push_back(std::move(event));
  pushed_.notify_one();
}

std::optional<Feed::Event> Feed::pop(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!pushed_.wait_for(lock, patience, [this] { return !events_.empty(); })) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

}  // namespace spate::hub
