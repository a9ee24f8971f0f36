#include "spate/tests/harness/compile.hpp"

#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

std::vector<Kernel> kernels_of(driver::Compilation compilation) {
  Package package = compilation.take_or_fail();
  std::vector<Kernel> kernels;
  kernels.reserve(package.kernels.size());
  for (CompiledKernel& compiled : package.kernels) kernels.emplace_back(std::move(compiled));
  return kernels;
}

}  // namespace

std::vector<Kernel> compile_file(const std::filesystem::path& path) {
  return kernels_of(driver::compile({path.string()}));
}

std::vector<Kernel> compile_text(const std::string& name, std::string text) {
  return kernels_of(driver::compile_text(name, std::move(text)));
}

Kernel compile_splash(std::string text) {
  const std::vector<Kernel> kernels = compile_text("test.splash", std::move(text));
  if (kernels.size() != 1) fail("the source has {} kernels, not one", kernels.size());
  return kernels[0];
}

Kernel find_kernel(std::span<const Kernel> kernels, std::string_view name) {
  for (const Kernel& kernel : kernels) {
    if (driver::is_named(kernel.info().attributes, name)) return kernel;
  }
  fail("none of the {} kernels is called '{}'", kernels.size(), name);
}

}  // namespace spate::test
