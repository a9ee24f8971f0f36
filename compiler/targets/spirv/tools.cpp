#include "spate/compiler/targets/spirv/tools.hpp"

#include <cstring>
#include <memory>
#include <vector>

#include <spirv-tools/libspirv.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/spirv/writer.hpp"

namespace spate::targets::spirv {
namespace {

using Context = std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)>;

Context context_for(const Words& words) {
  constexpr std::array kEnvironments{SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1,           SPV_ENV_VULKAN_1_1,
                                     SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2,
                                     SPV_ENV_VULKAN_1_3};
  const size_t minor = std::min<size_t>(minor_version_of(words), kEnvironments.size() - 1);
  return {spvContextCreate(kEnvironments.at(minor)), spvContextDestroy};
}

std::string take_message(spv_diagnostic diagnostic) {
  const std::unique_ptr<spv_diagnostic_t, decltype(&spvDiagnosticDestroy)> owned(diagnostic, spvDiagnosticDestroy);
  return owned ? owned->error : "no reason was given";
}

}  // namespace

Words words_of(std::string_view code) {
  Words words(code.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), code.data(), words.size() * 4);
  return words;
}

uint32_t minor_version_of(const Words& words) { return words.size() > 1 ? (words[1] >> 8) & 0xFF : 0; }

std::optional<std::string> find_fault(std::string_view code) {
  const Words words = words_of(code);
  const Context context = context_for(words);
  const std::unique_ptr<spv_validator_options_t, decltype(&spvValidatorOptionsDestroy)> options(
      spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  // Naming every id for messages that are almost never written would take a second parse.
  spvValidatorOptionsSetFriendlyNames(options.get(), false);
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result = spvValidateWithOptions(context.get(), options.get(), &binary, &diagnostic);
  std::string message = take_message(diagnostic);
  return result == SPV_SUCCESS ? std::nullopt : std::optional(std::move(message));
}

std::string disassemble(std::string_view code) {
  const Words words = words_of(code);
  spv_text text = nullptr;
  spv_diagnostic diagnostic = nullptr;
  const uint32_t style =
      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER;
  spvBinaryToText(context_for(words).get(), words.data(), words.size(), style, &text, &diagnostic);
  const std::unique_ptr<spv_text_t, decltype(&spvTextDestroy)> owned(text, spvTextDestroy);
  const std::string message = take_message(diagnostic);
  if (!owned) fail("can't disassemble {} bytes as SPIR-V: {}", code.size(), message);
  return {owned->str, owned->length};
}

}  // namespace spate::targets::spirv
