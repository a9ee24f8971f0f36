#pragma once

#include <optional>
#include <string>

#include "spate/compiler/package/kernel.hpp"

namespace spate {

/// None when the kernel has no guard or it holds; else a sentence with the uniforms that it read.
std::optional<std::string> guard_objection(const KernelInfo& kernel, const UniformReader& uniform);

}  // namespace spate
