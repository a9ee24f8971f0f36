#pragma once

#include <cstddef>
#include <functional>

namespace spate {

/// Calls `run` with each index under `count`, on as many threads as there are cores. It must not throw.
void run_in_parallel(size_t count, const std::function<void(size_t)>& run);

}  // namespace spate
