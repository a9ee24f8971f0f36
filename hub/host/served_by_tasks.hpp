#pragma once

#include <deque>
#include <future>
#include <mutex>

#include "spate/hub/host/places.hpp"
#include "spate/hub/host/served_model.hpp"
#include "spate/hub/layers/weight_space.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate::hub {

/// A model whose requests hand it short tasks, such as a sentence to say, which it does in their order. All else that a
/// request does is on that request's thread.
class ServedByTasks : public ServedModel {
 public:
  ServedByTasks(std::string name, Facilities facilities, uint32_t most_requests)
      : ServedModel(std::move(name)), facilities_(std::move(facilities)), places_(most_requests) {}

  std::shared_ptr<void> take_place() { return places_.take(1, name()); }

  void load(const std::function<void()>& on_progress) final;
  MemorySplit memory() const final;
  Usage usage() const final;
  void turn_away(const Refusal& why) final;
  bool advance() final;
  void unload(const Refusal& why) final;

 protected:
  /// From any thread. The host calls `step` until it gives true, and may still do so after this has thrown a Refusal,
  /// so it owns what it uses.
  void run(std::function<bool()> step, const std::function<bool()>& client_left);
  const Facilities& facilities() const { return facilities_; }

  virtual void load_weights(const Destination& destination) = 0;
  /// On the same thread, after that.
  virtual void warm_up() {}
  virtual void free_all() = 0;

 private:
  struct Task {
    std::function<bool()> step;
    std::promise<void> done;
    std::atomic<bool> cancelled = false;
  };

  std::shared_ptr<Task> next_task();

  const Facilities facilities_;
  Places places_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Task>> waiting_;
  std::shared_ptr<Task> running_;
  MemoryAccount weights_;
  MemoryAccount activations_;
};

}  // namespace spate::hub
