#include "spate/runtime/core/detail/device_state.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/core/matrix_units.hpp"

namespace spate {
namespace {

constexpr uint64_t kPlaceholderBytes = 4096;

std::unique_ptr<hal::Memory> make_placeholder(hal::Device& device) {
  std::unique_ptr<hal::Memory> memory = device.allocate(kPlaceholderBytes);
  if (!memory) fail("{} is out of memory", device.info().name);
  device.write({.memory = memory.get(), .bytes = kPlaceholderBytes}, std::vector<std::byte>(kPlaceholderBytes));
  return memory;
}

}  // namespace

DeviceState::DeviceState(std::unique_ptr<hal::Device> backend)
    : backend_(std::move(backend)),
      info_(backend_->info()),
      pool_(*backend_),
      zeros_(make_placeholder(*backend_)),
      sink_(make_placeholder(*backend_)),
      device_(*this) {
  use_matrix_units(default_matrix_level(device_));
}

void DeviceState::use_matrix_units(MatrixUnits level) {
  info_.matrices = level == MatrixUnits::None ? MatrixSupport{} : backend_->info().matrices;
  info_.matrices.units = level;
}

hal::Range DeviceState::range_of(const Buffer& buffer, std::string_view subject) const {
  if (!buffer) return {};
  const Allocation& allocation = *buffer.allocation();
  if (&allocation.pool() != &pool_) {
    const Backend theirs = allocation.pool().device().backend;
    if (theirs == info_.backend) fail("{} is a buffer of another {} device", subject, name_of(theirs));
    fail("{} is a buffer of the {} device, not of the {} device", subject, name_of(theirs), name_of(info_.backend));
  }
  return {&allocation.memory(), buffer.offset(), buffer.bytes()};
}

}  // namespace spate
