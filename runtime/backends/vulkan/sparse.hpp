#pragma once

#include "spate/runtime/backends/vulkan/memory.hpp"

namespace spate::backends::vulkan {

/// As hal::Device::commit and uncommit, for a range of a sparse buffer.
std::unique_ptr<hal::Resource> bind_sparsely(const Context& context, const hal::Range& range);
void unbind_sparsely(const Context& context, const hal::Range& range) noexcept;

}  // namespace spate::backends::vulkan
