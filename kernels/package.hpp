#pragma once

#include "spate/compiler/package/package.hpp"

namespace spate::kernels {

/// Every family's kernels, for Registry::add.
Package package();

}  // namespace spate::kernels
