#pragma once

#include <string>

#include "spate/compiler/base/attributes.hpp"

namespace spate::codegen {

/// "domain.kernel_name.variant.dtype.spv", and so on. Different ids give different names.
std::string program_file_name(const Attributes& kernel, Target target);
std::string reflection_file_name(const Attributes& kernel);

}  // namespace spate::codegen
