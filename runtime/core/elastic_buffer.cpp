#include "spate/runtime/core/elastic_buffer.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/core/detail/device_state.hpp"
#include "spate/runtime/core/recorder.hpp"

namespace spate {

ElasticBuffer::ElasticBuffer(Device& device, uint64_t most_bytes) : device_(&device), most_bytes_(most_bytes) {
  DeviceState& state = DeviceState::of(device);
  if (most_bytes == 0 || most_bytes > device.info().view_bytes || environment("SPATE_RESIZE_IN_PLACE") == "0") return;
  if (std::unique_ptr<hal::Memory> reserved = state.backend().reserve(most_bytes)) {
    buffer_ = {state.pool().wrap(std::move(reserved)), 0, most_bytes};
    in_place_ = true;
  }
}

uint64_t ElasticBuffer::held() const { return in_place_ ? buffer_.allocation()->committed() : bytes_; }

uint64_t ElasticBuffer::held_at(uint64_t bytes) const {
  return in_place_ ? buffer_.allocation()->committed_at(bytes) : bytes;
}

uint64_t ElasticBuffer::snug_size(uint64_t bytes) const {
  return std::min(bytes_, in_place_ ? buffer_.allocation()->piece_end_within(bytes) : bytes);
}

void ElasticBuffer::resize(uint64_t bytes) {
  if (bytes > most_bytes_) fail("a buffer of at most {} bytes cannot grow to {}", most_bytes_, bytes);
  if (bytes == bytes_) return;
  if (!in_place_) {
    const Buffer moved = bytes == 0 ? Buffer() : device_->allocate(bytes);
    if (const uint64_t kept = std::min(bytes, bytes_); kept != 0) {
      Recorder recorder(*device_);
      recorder.copy(buffer_.view(0, kept), moved.view(0, kept));
      recorder.finish().run();
    }
    const bool frees = static_cast<bool>(std::exchange(buffer_, moved));
    if (frees) device_->trim();
  } else if (bytes > bytes_) {
    buffer_.allocation()->commit(bytes);
  } else {
    DeviceState::of(*device_).backend().finish();
    buffer_.allocation()->release_beyond(bytes);
  }
  bytes_ = bytes;
}

}  // namespace spate
