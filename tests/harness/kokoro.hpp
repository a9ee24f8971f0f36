#pragma once

#include <optional>

#include "spate/runtime/core/kernel.hpp"

namespace spate::test {

/// The convolution of reference-kernels/kokoro.cu, for CUDA alone; nothing if that file is absent. It takes the
/// arguments of `conv1d` in exact_layers.splash, and a workgroup for each 32 outputs by 64 steps.
std::optional<Kernel> kokoro_convolution();

}  // namespace spate::test
