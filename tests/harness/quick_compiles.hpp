#pragma once

#include <cstdlib>

namespace spate::test {

/// Including this turns lavapipe's optimiser off in the whole program, which suits large kernels on little data.
inline const bool kQuickCompiles = setenv("GALLIVM_PERF", "nopt", /*replace=*/0) == 0;

}  // namespace spate::test
