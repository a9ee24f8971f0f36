#include "fixture.hpp"

#include <map>

#include "spate/tests/support/paths.hpp"

namespace spate::test {

const Kernel& kernel(std::string_view name) {
  static const auto kernels = [] {
    std::map<std::string, Kernel> by_name;
    for (const Kernel& compiled : compile_file(source_path("tests/runtime/core/kernels.splash"))) {
      by_name.emplace(compiled.info().attributes.kernel_name, compiled);
    }
    return by_name;
  }();
  return kernels.at(std::string(name));
}

}  // namespace spate::test
