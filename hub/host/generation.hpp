#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <variant>

#include "spate/hub/base/refusal.hpp"
#include "spate/hub/engine/engine.hpp"

namespace spate::hub {

/// Carries a reply from the host's thread to the one that serves its client. The host never waits for that one.
class Feed {
 public:
  using Event = std::variant<Drawn, Outcome, Refusal>;

  void push(Event event);
  /// None when nothing came in that time.
  std::optional<Event> pop(std::chrono::milliseconds patience);

  std::atomic<bool> cancelled = false;

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<Event> events_;
};

/// A reply that is being made: its tokens, and then an outcome or a refusal. Destroying it cancels the request, and
/// frees its place in the queue.
class Generation {
 public:
  Generation(std::shared_ptr<Feed> feed, std::shared_ptr<void> place)
      : feed_(std::move(feed)), place_(std::move(place)) {}
  Generation(Generation&&) = default;
  Generation& operator=(Generation&&) = delete;
  ~Generation() {
    if (feed_) feed_->cancelled = true;
  }

  std::optional<Feed::Event> next(std::chrono::milliseconds patience) { return feed_->pop(patience); }

 private:
  std::shared_ptr<Feed> feed_;
  std::shared_ptr<void> place_;
};

}  // namespace spate::hub
