#include "spate/tests/harness/kokoro.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/harness/compile.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {

std::optional<Kernel> kokoro_convolution() {
  const auto path = shared_path("reference-kernels/kokoro.cu");
  if (!path) return std::nullopt;
  // NVRTC has neither the host's headers nor its launchers.
  const std::string text = read_file(*path);
  const size_t first = text.find("static __global__");
  const std::string code = "extern \"C\"" + text.substr(first + 6, text.find("extern \"C\"") - first - 6);

  const auto layers = compile_file(source_path("tests/conformance/semantics/exact_layers.splash"));
  CompiledKernel compiled = find_kernel(layers, "conv1d").compiled();
  compiled.ir.clear();  // So that no launch can emit ours again.
  for (Program& program : compiled.programs) {
    if (program.target != Target::Cuda) continue;
    if (program.fields.size() != compiled.info.parameters.size()) fail("conv1d's launch has hidden arguments");
    program.code = code;
    program.entry_point = "mkko_conv1d_kernel";
  }
  return Kernel(compiled);
}

}  // namespace spate::test
