#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace spate::hub {

/// Bounds what requests hold together, such as bytes of the host's memory. It serves any thread.
class Allowance {
 public:
  explicit Allowance(uint64_t most) : most_(most) {}

  uint64_t most() const { return most_; }
  /// Waits its turn for that much, which is held while the result lives. Whoever holds some must not ask for more.
  /// Throws a Refusal if the client leaves first.
  std::shared_ptr<void> take(uint64_t amount, const std::function<bool()>& client_left);

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    uint64_t taken = 0;
    std::list<uint64_t> wanted;  ///< In the order of arrival, so that a large amount isn't passed over for ever.
  };

  uint64_t most_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace spate::hub
