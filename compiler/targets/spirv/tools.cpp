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

Words words_of(std::string_view code) {
  Words words(code.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), code.data(), words.size() * 4);
  return words;
}

Context context_for(const Words& words) {
  const bool recent = words.size() > 1 && words[1] >= kVersion16;
  return {spvContextCreate(recent ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_2), spvContextDestroy};
}

std::string take_message(spv_diagnostic diagnostic) {
  const std::unique_ptr<spv_diagnostic_t, decltype(&spvDiagnosticDestroy)> owned(diagnostic, spvDiagnosticDestroy);
  return owned ? owned->error : "no reason was given";
}

}  // namespace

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
