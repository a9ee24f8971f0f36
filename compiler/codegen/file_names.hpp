#pragma once

#include <string>

#include "spate/compiler/package/outputs.hpp"

namespace spate::codegen {

/// "domain.kernel_name.variant.dtype.spv", and so on. Different ids give different names.
std::string program_file_name(const Attributes& kernel, Output output);
std::string reflection_file_name(const Attributes& kernel);

}  // namespace spate::codegen
