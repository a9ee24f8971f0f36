#include "options.hpp"
#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/workgroup.hpp"

namespace spate::cli {
namespace {

std::pair<std::string, std::string> parse_attribute(const std::string& text) {
  auto attribute = parse_assignment("--attribute", text);
  try {
    Attributes().set(attribute.first, attribute.second);
  } catch (const Error& error) {
    misuse("--attribute: {}", error.what());
  }
  return attribute;
}

Groups parse_workgroup_size(const std::string& text) {
  const Groups size = parse_sizes("--workgroup-size", text);
  if (!is_legal_workgroup(size)) {
    misuse("--workgroup-size must give from 1 to {} invocations, not {:?}", kMostInvocations, text);
  }
  return size;
}

}  // namespace

void add_source_options(CLI::App& app, driver::Options& options) {
  add_values(app, {"-I", "DIR", "Look for imports and headers here too"},
             [&](const std::string& folder) { options.include_folders.push_back(folder); });
  add_values(app, {"-D", "NAME=VALUE", "Set a top-level constant in Splash, or a macro in Slang and CUDA"},
             [&](const std::string& text) { options.defines.push_back(parse_assignment("-D", text)); });
  add_values(app, {"--attribute", "NAME=VALUE", "Set an attribute of every kernel, over the source's"},
             [&](const std::string& text) { options.attributes.push_back(parse_attribute(text)); });
  add_value(app, {"--workgroup-size", "X[,Y[,Z]]", "Set the block size of every CUDA kernel, over its launches'"},
            [&](const std::string& text) { options.workgroup_size = parse_workgroup_size(text); });
}

}  // namespace spate::cli
