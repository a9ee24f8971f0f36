#pragma once

#include <functional>
#include <ranges>
#include <vector>

namespace spate::backends {

/// Runs what it was given, last first, when it is destroyed. As a member it frees a driver's handles even when the
/// constructor that was making them throws.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup() {
    for (const auto& action : actions_ | std::views::reverse) action();
  }

  void add(std::function<void()> action) { actions_.push_back(std::move(action)); }

 private:
  std::vector<std::function<void()>> actions_;
};

}  // namespace spate::backends
