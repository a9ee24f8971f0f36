#include "spate/hub/layers/weight_space.hpp"

#include <algorithm>
#include <utility>

namespace spate::hub {
namespace {

constexpr uint64_t kTensorAlignment = 256;
constexpr uint64_t kSlabBytes = uint64_t{256} << 20;

}  // namespace

Buffer WeightSpace::take(uint64_t bytes) {
  const uint64_t size = (bytes + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
  sizes_.push_back(size);
  bytes_ += size;
  if (only_measures()) return {};
  if (!rest_ || size > rest_.bytes()) {
    Device& device = *destination_.device;
    const uint64_t most = std::min(kSlabBytes, device.info().view_bytes);
    uint64_t slab = size;
    for (size_t i = sizes_.size(); i < planned_.size() && slab + planned_[i] <= most; ++i) slab += planned_[i];
    if (destination_.on_progress) destination_.on_progress();
    rest_ = device.allocate(slab);
  }
  return std::exchange(rest_, rest_.view(size, rest_.bytes() - size)).view(0, bytes);
}

Buffer WeightSpace::take_on_host(uint64_t bytes) {
  bytes_ += bytes;
  host_bytes_ += bytes;
  return only_measures() ? Buffer() : destination_.device->allocate_on_host(bytes);
}

void WeightSpace::write(const Buffer& to, std::span<const std::byte> bytes) const {
  if (only_measures()) return;
  if (destination_.on_progress && bytes.size() > (1 << 20)) destination_.on_progress();
  destination_.device->write(to, bytes);
}

std::future<void> WeightSpace::begin_write(const Buffer& to, std::span<const std::byte> bytes) const {
  if (only_measures()) return {};
  if (destination_.on_progress && bytes.size() > (1 << 20)) destination_.on_progress();
  return std::async([device = destination_.device, to, bytes] { device->write(to, bytes); });
}

}  // namespace spate::hub
