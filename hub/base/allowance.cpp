#include "spate/hub/base/allowance.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/base/refusal.hpp"

namespace spate::hub {

std::shared_ptr<void> Allowance::take(uint64_t amount, const std::function<bool()>& client_left) {
  if (amount > most_) bug("{} are asked of an allowance of {}", amount, most_);
  if (amount == 0) return nullptr;
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  const auto own = state.wanted.insert(state.wanted.end(), amount);
  const auto has_turn = [&] { return own == state.wanted.begin() && amount <= most_ - state.taken; };
  bool left = false;
  while (!left && !state.changed.wait_for(lock, std::chrono::milliseconds(50), has_turn)) left = client_left();
  state.wanted.erase(own);
  state.changed.notify_all();
  if (left) throw Refusal(Status::ClientLeft, "client_left", "the client closed the connection");
  state.taken += amount;
  lock.unlock();
  return {nullptr, [shared = state_, amount](void*) {
            const std::scoped_lock giving(shared->mutex);
            shared->taken -= amount;
            shared->changed.notify_all();
          }};
}

}  // namespace spate::hub
