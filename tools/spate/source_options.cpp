#include "options.hpp"
#include "spate/compiler/base/error.hpp"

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

}  // namespace

void add_source_options(CLI::App& app, driver::Options& options) {
  add_values(app, {"-I", "DIR", "Look for imports here too"},
             [&](const std::string& folder) { options.include_folders.push_back(folder); });
  add_values(app, {"-D", "NAME=VALUE", "Set a top-level constant in Splash, or a macro in Slang"},
             [&](const std::string& text) { options.defines.push_back(parse_assignment("-D", text)); });
  add_values(app, {"--attribute", "NAME=VALUE", "Set an attribute of every kernel, over the source's"},
             [&](const std::string& text) { options.attributes.push_back(parse_attribute(text)); });
}

}  // namespace spate::cli
