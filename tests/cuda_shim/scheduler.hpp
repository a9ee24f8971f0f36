#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <ucontext.h>

#include "spate/tests/cuda_shim/host.hpp"

namespace spate::test::cuda_shim {

/// Runs one block at a time. Each thread goes as far as it can before the next starts, so lanes never move in step
/// unless the code makes them.
class Scheduler {
 public:
  Scheduler(const std::array<uint32_t, 3>& block_size, std::function<void(Host*)> kernel);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  Host host{};

  /// Throws an Error when a thread faults, or when none can go on.
  void run_block();

  // For the thread that is running.
  uint32_t current() const { return current_; }
  const unsigned* exchange(uint32_t mask, uint32_t word);
  void wait_until(std::function<bool()> condition);
  void fault(const char* cause);

 private:
  static constexpr uint32_t kLanes = 32;

  enum class State : uint8_t { Ready, AtBarrier, AtExchange, AtCondition, Done };
  struct Thread {
    ucontext_t context;
    State state = State::Ready;
    uint32_t mask = 0;
    uint32_t word = 0;
    std::array<uint32_t, kLanes> received{};
    std::function<bool()> condition;
  };

  static void start();
  void suspend(State state);
  void resume(uint32_t index);
  bool release_barrier();

  std::function<void(Host*)> kernel_;
  std::vector<Thread> threads_;
  std::unique_ptr<char[]> stacks_;
  ucontext_t context_{};
  uint32_t current_ = 0;
  std::string fault_;
};

}  // namespace spate::test::cuda_shim
