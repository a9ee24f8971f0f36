#include <algorithm>
#include <cstring>
#include <memory_resource>
#include <optional>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/emitter_cases/cases.hpp"
#include "spate/tests/harness/compile.hpp"
#include "spate/tests/harness/data.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const Program& cuda_of(const Kernel& kernel) { return *kernel.compiled().program(Target::Cuda); }

ArgumentBytes run_in(const CudaShim& shim, size_t index, const Case& example) {
  ArgumentBytes bytes = example.arguments;
  // A vector of 64-bit integers is aligned to more than `new` gives.
  std::pmr::monotonic_buffer_resource memory;
  CudaLaunch launch{example.kernel.info().workgroup_size, kCaseGroups};
  for (const std::vector<std::byte>& argument : bytes) {
    launch.arguments.emplace_back(static_cast<std::byte*>(memory.allocate(argument.size(), 32)), argument.size());
    std::ranges::copy(argument, launch.arguments.back().begin());
  }
  shim.run(index, launch);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i].assign_range(launch.arguments[i]);
  return bytes;
}

/// One kernel over a buffer `y` of u32, with 64 invocations.
Case case_with(const std::string& fields) {
  return cases_in("{ k: { workgroup_size: 64, y: shader.buffer_rw(u32)\n" + fields + " } }").at(0);
}

constexpr const char* kLargeWorkgroupMemory = R"(
    small: shader.workgroup(u32, 3)
    large: shader.workgroup(vec4u, 3200)
    fill: fn(i) { self.large[i * 50 + 49] = vec4u(i) }
    main: fn() {
        let i = local_index()
        self.fill(i)
        if i < 3 { self.small[i] = 7 }
        barrier()
        self.y[global_id().x] = self.large[(63 - i) * 50 + 49].w + self.small[i % 3]
    })";

TEST(CudaText, MatchesTheSnapshots) {
  for (const Case& example : cases_of("readable")) {
    expect_snapshot("cuda/" + example.name() + ".cu", cuda_of(example.kernel).code);
  }
}

TEST(CudaText, KeepsLaneMasksOutOfWholeWarps) {
  const Case by_warp = case_with(R"(main: fn() {
      if global_id().x / subgroup_size() > 2 { return }
      if local_index() < 32 { self.y[global_id().x] = subgroup_add(local_index()) }
  })");
  EXPECT_THAT(cuda_of(by_warp.kernel).code, Not(HasSubstr("lanes")));
}

TEST(CudaText, KeepsAnyNameOutOfTheCode) {
  ir::Module module = *case_with("main: fn() { let i = global_id().x\n self.y[i] = i * i }").module;
  const std::string hostile = "größe */ \"; #error\n\\";
  module.attributes.kernel_name = hostile;
  for (ir::Global& global : module.globals) global.name = hostile;
  for (ir::Value& value : module.values) value.name = value.name.empty() ? "" : "9" + hostile;
  const Program program = targets::emit(ir::ValidModule(module), Target::Cuda);
  EXPECT_EQ(program.entry_point, "gr_e_error_kernel");
  EXPECT_THAT(program.code, HasSubstr("gr_e_error[v9gr_e_error] = v9gr_e_error * v9gr_e_error;"));
  EXPECT_THAT(program.code, HasSubstr("#error__/generic/u32, compiled by Spate.\n"));
}

class OnTheHost : public testing::Test {
 protected:
  void SetUp() override {
    if (!CudaShim::is_available()) GTEST_SKIP() << "the C++ compiler that built the tests isn't here";
  }
};

TEST_F(OnTheHost, EveryCaseGivesWhatTheInterpreterGives) {
  const Case large = case_with(kLargeWorkgroupMemory);
  const Case stepping = case_beyond_splash();
  std::vector cases{&large, &stepping};
  EXPECT_THAT(cuda_of(large.kernel).code, HasSubstr("extern __shared__"));
  for (const std::string_view file : kCaseFiles) {
    for (const Case& example : cases_of(file)) cases.push_back(&example);
  }
  std::vector<Program> programs(cases.size());
  std::ranges::transform(cases, programs.begin(),
                         [](const Case* example) { return targets::emit(example->module, Target::Cuda); });
  const CudaShim shim(programs);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_NO_THROW(cases[i]->expect_right(run_in(shim, i, *cases[i]), 32)) << cases[i]->name();
  }
}

TEST_F(OnTheHost, TakesDynamicUniformsUnalignedViewsAndSplitGrids) {
  const Case& tiles = *std::ranges::find(cases_of("readable"), "tiles", &Case::name);
  const CudaShim shim(std::array{targets::emit(tiles.module, Target::Cuda,
                                               {.dynamic_uniforms = {3}, .unaligned_buffers = {0}, .split_grid = true}),
                                 cuda_of(tiles.kernel)});
  ArgumentBytes bytes = tiles.arguments;
  std::vector<std::byte> shifted(4);
  shifted.append_range(bytes[0]);
  const CudaLaunch launch{{8, 4, 1}, kCaseGroups, {std::span(shifted).subspan(4), bytes[1], bytes[2], bytes[3]}};
  shim.run(0, launch);
  tiles.expect_right(bytes, 32);
  EXPECT_THAT([&] { shim.run(1, launch); }, ThrowsMessage<Error>(HasSubstr("misaligned")));
}

TEST_F(OnTheHost, SumsOverTheLanesThatArrive) {
  const Case example = case_with(R"(workgroup_size: 40
      main: fn() { if local_index() % 3 == 0 && group_id().x == 0 { self.y[local_index()] = subgroup_add(local_index()) } })");
  const ArgumentBytes bytes = run_in(CudaShim(std::array{cuda_of(example.kernel)}), 0, example);
  std::array<uint32_t, 40> y{};
  std::memcpy(y.data(), bytes[0].data(), sizeof y);
  EXPECT_EQ(y[30], 3U * (1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10));
  EXPECT_EQ(y[39], 33U + 36 + 39);
}

TEST_F(OnTheHost, TheShimFindsWhatAGpuLeavesUndefined) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"int i = 2147483647; i += int(threadIdx.x);", "signed overflow"},
      {"volatile unsigned bits = 1u << threadIdx.x;", "undefined shift"},
      {"if (threadIdx.x < 8) __shfl_sync(0xffffffffu, 1, 0);", "deadlock"},
      {"__shfl_sync(1u, 1, 0);", "leaves out the lane"},
      {"if (threadIdx.x < 8) __syncthreads();", "8 threads wait at a barrier"}};
  std::vector<Program> programs;
  programs.reserve(faults.size());
  for (const auto& [code, cause] : faults) {
    programs.push_back({.code = "namespace spate { void k() { " + code + " } }", .entry_point = "k"});
  }
  const CudaShim shim(programs);
  for (size_t i = 0; i < faults.size(); ++i) {
    EXPECT_THAT([&] { shim.run(i, {.workgroup_size = {64, 1, 1}}); },
                ThrowsMessage<Error>(HasSubstr(faults[i].second)));
  }
}

class Nvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      compiler_.emplace(13, cache_.path());
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void expect_accepted(const Kernel& kernel) const {
    const Program& program = cuda_of(kernel);
    EXPECT_NO_THROW(EXPECT_TRUE(compiler_->cubin(program.code, 90).contains(program.entry_point)))
        << kernel.info().id();
  }

 private:
  ScratchFolder cache_;
  std::optional<backends::cuda::Compiler> compiler_;
};

TEST_F(Nvrtc, AcceptsEveryCase) {
  expect_accepted(case_with(kLargeWorkgroupMemory).kernel);
  for (const std::string_view file : kCaseFiles) {
    for (const Case& example : cases_of(file)) expect_accepted(example.kernel);
  }
}

TEST_F(Nvrtc, AcceptsTheReferenceKernels) {
  const auto path = shared_path("reference-kernels/kokoro.splash");
  if (!path) GTEST_SKIP() << "the reference kernels aren't here";
  const std::vector<Kernel> kernels = compile_file(*path);
  EXPECT_EQ(kernels.size(), 8U);
  for (const Kernel& kernel : kernels) expect_accepted(kernel);
}

}  // namespace
}  // namespace spate::test
