#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "spate/hub/host/residents.hpp"

namespace spate::hub {

struct HostOptions {
  MemorySettings memory;
  // Both are called on the host's thread.
  std::function<void(const MemoryEvent&)> on_event;
  std::function<void(const std::string& cause)> on_device_lost;
};

/// Runs every model on one device, from one thread, which follows the memory policy between their steps. Its methods
/// may be called from any other thread; they throw a Refusal, and those that need the device wait for the step under
/// way.
class Host {
 public:
  Host(Device& device, const Registry& registry, HostOptions options);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  const Facilities& facilities() const { return facilities_; }
  const MemorySettings& settings() const { return options_.memory; }

  void add(const std::shared_ptr<ServedModel>& model);
  /// Unloads it for good, unless it is pinned or in use. Gives whether it did.
  bool withdraw(const std::shared_ptr<ServedModel>& model);
  /// Returns when it is loaded.
  void load(const std::shared_ptr<ServedModel>& model);
  /// Unless forced, a model that is pinned or has requests stays.
  void unload(const std::shared_ptr<ServedModel>& model, bool force);
  /// A pinned model, once it is loaded, is unloaded only by force or by a failure. Gives whether it was pinned.
  bool pin(const std::shared_ptr<ServedModel>& model, bool pinned);
  Yielded yield(uint64_t bytes, bool unload);
  HostReport report();
  /// Ends every request, now and from now on, for that reason.
  void close(const Refusal& why);

 private:
  template <typename Work>
  auto on_own_thread(Work work);
  void wake();
  void lose(const Error& error);
  void run();

  HostOptions options_;
  Allowance picture_memory_{options_.memory.pictures};
  Facilities facilities_;
  std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<std::function<void()>> errands_;
  bool has_news_ = false;
  bool stopping_ = false;
  Residents residents_;
  std::thread thread_;
};

}  // namespace spate::hub
