#include "spate/compiler/codegen/file_names.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace spate::codegen {
namespace {

/// FNV-1a, which unlike std::hash is the same everywhere.
uint64_t fingerprint(std::string_view text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001B3;
  return hash;
}

std::string stem_of(const Attributes& kernel) {
  // File systems allow 255 bytes, and an id may have 403.
  constexpr size_t kLongest = 200;
  std::string stem = kernel.id();
  std::ranges::replace(stem, '.', '+');  // No id holds a '+'.
  std::ranges::replace(stem, '/', '.');
  std::ranges::replace(stem, '=', '-');  // Make would take a rule with a '=' for an assignment.
  return stem.size() <= kLongest ? stem : fmt::format("{}+{:016x}", stem.substr(0, kLongest), fingerprint(stem));
}

}  // namespace

std::string program_file_name(const Attributes& kernel, Output output) {
  constexpr std::array<const char*, kOutputs.size()> kExtensions{".spv", ".wgsl", ".cu", ".metal", ".hlsl", ".comp"};
  return stem_of(kernel) + kExtensions.at(std::to_underlying(output));
}

std::string reflection_file_name(const Attributes& kernel) { return stem_of(kernel) + ".json"; }

}  // namespace spate::codegen
