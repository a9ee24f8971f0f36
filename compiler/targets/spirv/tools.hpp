#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spate::targets::spirv {

// SPIRV-Tools, on a module's bytes.

/// What the validator objects to, under the rules of the first Vulkan that takes the module's version.
std::optional<std::string> find_fault(std::string_view code);

/// Throws an Error when the bytes aren't SPIR-V.
std::string disassemble(std::string_view code);

}  // namespace spate::targets::spirv
