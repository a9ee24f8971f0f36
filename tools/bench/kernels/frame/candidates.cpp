#include "spate/tools/bench/kernels/frame/candidates.hpp"

#include <algorithm>
#include <tuple>

#include "spate/compiler/base/file.hpp"

namespace spate::bench {

Package with_candidates(Package library, const std::vector<std::string>& paths, driver::Options options) {
  // The runtime emits what it needs from the IR.
  options.targets.clear();
  const auto key_of = [](const CompiledKernel& kernel) {
    const Attributes& own = kernel.info.attributes;
    return std::tie(own.domain, own.kernel_name, own.variant, own.dtype);
  };
  for (const std::string& path : paths) {
    Package added = path.ends_with(".spate") ? decode_package(read_file(path), path)
                                             : driver::compile({path}, options).take_or_fail();
    std::erase_if(library.kernels,
                  [&](const CompiledKernel& old) { return std::ranges::contains(added.kernels, key_of(old), key_of); });
    std::ranges::move(added.kernels, std::back_inserter(library.kernels));
  }
  return library;
}

}  // namespace spate::bench
