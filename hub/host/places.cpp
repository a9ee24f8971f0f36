#include "spate/hub/host/places.hpp"

#include <fmt/format.h>

#include "spate/hub/base/refusal.hpp"

namespace spate::hub {

std::shared_ptr<void> Places::take(uint32_t count, const std::string& model) {
  if (count > most_) {
    throw Refusal(Status::Invalid, "invalid_value",
                  fmt::format("{} replies are asked for, and the queue holds {}", count, most_));
  }
  uint32_t taken = *taken_;
  do {
    if (taken + count > most_) {
      throw Refusal(Status::Busy, "rate_limit_exceeded",
                    fmt::format("{} has {} requests, and takes {}; try again soon", model, taken, most_));
    }
  } while (!taken_->compare_exchange_weak(taken, taken + count));
  return {nullptr, [places = taken_, count](void*) { *places -= count; }};
}

}  // namespace spate::hub
