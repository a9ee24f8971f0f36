#pragma once

#include <string>
#include <string_view>
#include <vector>

// SPIR-V from other compilers. Each function gives a binary's bytes, or throws with what the tool said.
namespace spate::test {

/// Whether the build found glslang, spirv-as and spirv-opt, and they are still there.
bool has_spirv_tools();

/// A compute shader, for Vulkan 1.2.
std::string compile_glsl(std::string_view source, std::vector<std::string> flags = {});
std::string assemble_spirv(std::string_view text);
/// Inlines, and turns variables into phis.
std::string optimise_spirv(std::string_view bytes);

}  // namespace spate::test
