#include "corpus.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "spate/compiler/base/file.hpp"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/spirv_tools.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

void add_foreign(std::vector<Kernel>& kernels, const std::string& file, std::vector<std::string> flags) {
  const std::filesystem::path path = source_path("tests/conformance/slang/foreign") / file;
  const std::string plain = compile_glsl(read_file(path), std::move(flags));
  for (const bool optimised : {false, true}) {
    const std::string name = path.stem().string() + (optimised ? "_optimised" : "");
    driver::Compilation compiled = driver::compile_text(name + ".spv", optimised ? optimise_spirv(plain) : plain,
                                                        {.attributes = {{"kernel_name", name}}});
    kernels.emplace_back(compiled.take_or_fail().kernels.at(0));
  }
}

bool is_under_shim() {
  return std::string_view(testing::UnitTest::GetInstance()->current_test_suite()->name()).starts_with("Shim/");
}

void launch_under_shim(const Kernel& kernel, const std::vector<Given>& arguments, Groups groups) {
  static const CudaShim shim = [] {
    std::vector<Program> programs;
    for (const Kernel& one : corpus()) programs.push_back(*one.compiled().program(Target::Cuda));
    return CudaShim(programs);
  }();
  CudaLaunch launch{.workgroup_size = kernel.info().workgroup_size, .groups = groups};
  std::deque<std::array<uint64_t, 4>> uniforms;
  for (const Parameter& parameter : kernel.info().parameters) {
    const auto given = std::ranges::find(arguments, parameter.name, &Given::name);
    ASSERT_NE(given, arguments.end()) << parameter.name;
    std::span<std::byte>& bytes = launch.arguments.emplace_back(given->bytes);
    if (!given->uniform) continue;
    const size_t size = bytes_of(given->uniform->scalar);
    bytes = std::as_writable_bytes(std::span(uniforms.emplace_back())).first(size * given->uniform->components);
    for (size_t at = 0; at < given->uniform->components; ++at)
      std::memcpy(&bytes[at * size], &given->uniform->bits.at(at), size);
  }
  const auto is_this = [&](const Kernel& one) { return one.info().id() == kernel.info().id(); };
  shim.run(std::ranges::find_if(corpus(), is_this) - corpus().begin(), launch);
}

}  // namespace

const std::vector<Kernel>& corpus() {
  static const std::vector<Kernel> all = [] {
    std::vector<Kernel> kernels = compile_file(source_path("tests/conformance/slang/kernels"));
    if (has_spirv_tools()) {
      add_foreign(kernels, "transforms.comp", {});
      add_foreign(kernels, "extensions.comp", {});
      add_foreign(kernels, "bodies.hlsl", {"-D", "-e", "main"});
    }
    return kernels;
  }();
  return all;
}

void SlangCorpus::SetUp() {
  if (!is_under_shim()) return BackendTest::SetUp();
  if (!CudaShim::is_available()) GTEST_SKIP() << "the shim needs the C++ compiler that built the tests";
}

void SlangCorpus::launch(std::string_view name, const std::vector<Given>& arguments, Groups groups) {
  const Kernel kernel = find_kernel(corpus(), name);
  if (is_under_shim()) return launch_under_shim(kernel, arguments, groups);
  std::vector<Argument> bound;
  std::vector<std::pair<GuardedBuffer, std::span<std::byte>>> buffers;
  for (const Given& given : arguments) {
    if (given.uniform) {
      bound.emplace_back(given.name, ArgumentValue(*given.uniform));
    } else {
      bound.emplace_back(given.name,
                         buffers.emplace_back(GuardedBuffer(device(), given.bytes), given.bytes).first.view());
    }
  }
  run(kernel, bound, groups);
  for (const auto& [buffer, bytes] : buffers) buffer.read(bytes);
}

SPATE_ON_EVERY_BACKEND(SlangCorpus);
INSTANTIATE_TEST_SUITE_P(Shim, SlangCorpus, testing::Values(Backend::Cuda), backend_label);

TEST(SlangCorpusAsCuda, NvrtcAcceptsEveryKernel) {
  const ScratchFolder cache;
  std::optional<backends::cuda::Compiler> compiler;
  try {
    compiler.emplace(13, cache.path());
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Kernel& kernel : corpus()) {
    const Program& program = *kernel.compiled().program(Target::Cuda);
    EXPECT_THAT(compiler->cubin(program.code, 90), testing::HasSubstr(program.entry_point)) << kernel.info().id();
  }
}

}  // namespace spate::test
