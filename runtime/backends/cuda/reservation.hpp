#pragma once

#include <memory>

#include "spate/runtime/backends/cuda/context.hpp"
#include "spate/runtime/hal/resources.hpp"

// As hal::Device's functions of these names, through CUDA's virtual memory.
namespace spate::backends::cuda {

std::unique_ptr<hal::Memory> reserve(const Context& context, uint64_t bytes);
std::unique_ptr<hal::Resource> commit(const Context& context, const hal::Range& range);

}  // namespace spate::backends::cuda
