#include "spate/tests/support/spirv_tools.hpp"

#include <filesystem>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

std::string transform(std::vector<std::string> command, std::string_view name, std::string_view input) {
  const ScratchFolder folder;
  const std::filesystem::path output = folder.path() / "output.spv";
  command.insert(command.end(), {folder.write(name, input), "-o", output});
  const Finished finished = run_process(command);
  if (finished.status != 0) fail("{} failed: {}{}", command.front(), finished.out, finished.err);
  return read_file(output);
}

}  // namespace

bool has_spirv_tools() {
  return std::filesystem::exists(SPATE_GLSLANG) && std::filesystem::exists(SPATE_SPIRV_AS) &&
         std::filesystem::exists(SPATE_SPIRV_OPT);
}

std::string compile_glsl(std::string_view source, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {SPATE_GLSLANG, "--target-env", "vulkan1.2"});
  return transform(std::move(flags), "input.comp", source);
}

std::string assemble_spirv(std::string_view text) {
  return transform({SPATE_SPIRV_AS, "--target-env", "vulkan1.1"}, "input.spvasm", text);
}

std::string optimise_spirv(std::string_view bytes) { return transform({SPATE_SPIRV_OPT, "-O"}, "input.spv", bytes); }

}  // namespace spate::test
