#include "compiled.hpp"

#include <algorithm>

#include "spate/compiler/ir/print.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {

Compiled::Compiled(const std::string& path, std::string text, const dsl::Options& options)
    : kernels(dsl::compile(sources->add(path, std::move(text)), sources, options, diagnostics)) {}

std::vector<std::string> Compiled::ids() const {
  std::vector<std::string> all(kernels.size());
  std::ranges::transform(kernels, all.begin(), [](const ir::ValidModule& kernel) { return kernel->attributes.id(); });
  return all;
}

std::string Compiled::ir() const {
  std::string text;
  for (const ir::ValidModule& kernel : kernels) text += ir::print(*kernel);
  return text;
}

std::vector<std::filesystem::path> splash_files(std::string_view folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(source_path(folder))) {
    if (entry.path().extension() == ".splash") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace spate::test
