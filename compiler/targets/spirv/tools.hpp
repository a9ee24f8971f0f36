#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spate::targets::spirv {

std::vector<uint32_t> words_of(std::string_view code);
/// The x of a module's version 1.x.
uint32_t minor_version_of(const std::vector<uint32_t>& words);

// SPIRV-Tools, on a module's bytes.

/// What the validator objects to, under the rules of the first Vulkan that takes the module's version.
std::optional<std::string> find_fault(std::string_view code);

/// Throws an Error when the bytes aren't SPIR-V.
std::string disassemble(std::string_view code);

}  // namespace spate::targets::spirv
