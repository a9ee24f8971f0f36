#pragma once

#include <atomic>
#include <memory>
#include <string>

namespace spate::hub {

/// Bounds the requests of a model that run or wait. It serves any thread.
class Places {
 public:
  explicit Places(uint32_t most) : most_(most) {}

  /// They are held while the result lives. Throws a Refusal when there aren't that many.
  std::shared_ptr<void> take(uint32_t count, const std::string& model);
  uint32_t taken() const { return *taken_; }

 private:
  uint32_t most_;
  std::shared_ptr<std::atomic<uint32_t>> taken_ = std::make_shared<std::atomic<uint32_t>>();
};

}  // namespace spate::hub
