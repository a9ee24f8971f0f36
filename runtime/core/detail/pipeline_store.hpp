#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "spate/runtime/core/detail/exit.hpp"

namespace spate {

class KernelState;

namespace detail {

/// One device's pipelines. Each lasts until its kernel or the device goes, so those share this. Safe across threads.
class PipelineStore {
 public:
  /// Null when there is none yet.
  const hal::Pipeline* find(const KernelState& kernel, const Program& program) const {
    const std::scoped_lock lock(mutex_);
    const auto own = pipelines_.find(&kernel);
    if (own == pipelines_.end()) return nullptr;
    const auto found = own->second.find(&program);
    return found != own->second.end() ? found->second.get() : nullptr;
  }

  const hal::Pipeline& add(const KernelState& kernel, const Program& program, std::unique_ptr<hal::Pipeline> pipeline) {
    const std::scoped_lock lock(mutex_);
    return *(pipelines_[&kernel][&program] = Held<hal::Pipeline>(pipeline.release()));
  }

  void remove(const KernelState& kernel) {
    const std::scoped_lock lock(mutex_);
    pipelines_.erase(&kernel);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    pipelines_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::map<const KernelState*, std::map<const Program*, Held<hal::Pipeline>>> pipelines_;
};

}  // namespace detail
}  // namespace spate
