#pragma once

#include <vector>

#include "spate/tools/driver/back_end.hpp"

namespace spate::driver {

/// Reports and drops each kernel that has the id of an earlier one, or whose parameters, by name and kind, aren't
/// those of its operation's first variant.
void drop_conflicts(std::vector<Emitted>& kernels, Diagnostics& diagnostics);

}  // namespace spate::driver
