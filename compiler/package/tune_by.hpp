#pragma once

#include <string>
#include <vector>

#include "spate/compiler/package/kernel.hpp"

namespace spate {

/// Whether a shape class can be made of it: it is an integer uniform.
bool is_size(const Parameter& parameter);

/// The names in a kernel's attribute `tune_by`.
std::vector<std::string> tune_by(const Attributes& kernel);

}  // namespace spate
