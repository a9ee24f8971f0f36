#include "spate/runtime/core/buffer.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate {

uint64_t bytes_for(uint64_t count, uint64_t element_bytes) {
  if (element_bytes != 0 && count > UINT64_MAX / element_bytes) {
    fail("{} elements of {} bytes are more than a buffer can hold", count, element_bytes);
  }
  return count * element_bytes;
}

Buffer Buffer::view(uint64_t offset, uint64_t bytes) const {
  if (offset > bytes_ || bytes > bytes_ - offset) {
    fail("a view of {} bytes at offset {} is outside its buffer of {} bytes", bytes, offset, bytes_);
  }
  return {allocation_, offset_ + offset, bytes};
}

}  // namespace spate
