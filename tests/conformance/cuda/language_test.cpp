// C++ and CUDA's library, against the host's compiler and its library.

#include "language.cuh"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "cuda_test.hpp"
#include "library.cuh"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test {
namespace {

using CudaLanguage = CudaSourceTest;
SPATE_ON_EVERY_BACKEND(CudaLanguage);

#define ENTRY(name) std::pair{#name, &language::name},
constexpr std::array kCases{LANGUAGE_CASES(ENTRY)};
constexpr int kSide = 81;
constexpr size_t kResults = kCases.size() * kSide * kSide;

void expect_the_hosts_results(const std::vector<int32_t>& actual) {
  for (size_t i = 0; i < kCases.size(); ++i) {
    for (int pair = 0; pair < kSide * kSide; ++pair) {
      const int a = (pair / kSide) - 40;
      const int b = (pair % kSide) - 40;
      const int expected = kCases.at(i).second(a, b);
      EXPECT_EQ(actual[(pair * kCases.size()) + i], expected) << kCases.at(i).first << "(" << a << ", " << b << ")";
      if (actual[(pair * kCases.size()) + i] != expected) break;
    }
  }
}

TEST_P(CudaLanguage, GivesWhatTheHostsCompilerGives) {
  const auto results = output<int32_t>(kResults);
  run(kernel("language.cu", "all_cases"), {{"results", results}}, Groups{kSide, 1, 1});
  expect_the_hosts_results(results.read());
}

TEST(CudaAsCuda, GivesWhatTheHostsCompilerGivesUnderTheShim) {
  if (!cuda_frontend::is_available() || !CudaShim::is_available()) GTEST_SKIP() << "Clang or the compiler isn't here";
  const Kernel kernel = CudaSourceTest::kernel("language.cu", "all_cases");
  std::vector<int32_t> results(kResults);
  CudaShim({kernel.compiled().program(Target::Cuda), 1})
      .run(0, {.workgroup_size = {kSide, 1, 1},
               .groups = {kSide, 1, 1},
               .arguments = {std::as_writable_bytes(std::span(results))}});
  expect_the_hosts_results(results);
}

TEST(CudaAsCuda, NvrtcAcceptsEveryKernel) {
  if (!cuda_frontend::is_available()) GTEST_SKIP() << "spate-cuda, which holds Clang, isn't here";
  const ScratchFolder cache;
  std::unique_ptr<backends::cuda::Compiler> nvrtc;
  try {
    nvrtc = std::make_unique<backends::cuda::Compiler>(13, cache.path());
  } catch (const Error& absent) {
    GTEST_SKIP() << absent.what();
  }
  for (const char* file : {"dense.cu", "library.cu", "warps.cu"}) {
    for (const Kernel& kernel : CudaSourceTest::kernels(file)) {
      const Program& program = *kernel.compiled().program(Target::Cuda);
      EXPECT_TRUE(nvrtc->cubin(program.code, 90).contains(program.entry_point)) << kernel.info().id();
    }
  }
}

TEST_P(CudaLanguage, HasTheMathsLibrary) {
  struct Function {
    const char* text;
    double (*reference)(double);
    double least, most, ulps;
  };
  static int exponent = 0;
#define FUNCTION(computed, expected, ...) {#computed, [](double x) -> double { return expected; }, __VA_ARGS__},
  const std::vector<Function> functions{FLOAT_FUNCTIONS(FUNCTION)};
  constexpr size_t kPoints = 129;
  std::vector<float> operands;
  for (const Function& function : functions) {
    for (size_t i = 0; i < kPoints; ++i) {
      const double part = static_cast<double>(i) / (kPoints - 1);
      operands.push_back(static_cast<float>(std::lerp(function.least, function.most, part)));
    }
  }
  const auto results = output<float>(operands.size());
  run(kernel("library.cu", "of_floats"), {{"operands", upload(operands)}, {"results", results}}, Groups{1, 1, 1});
  const std::vector<float> actual = results.read();
  for (size_t i = 0; i < operands.size(); ++i) {
    const Function& function = functions[i / kPoints];
    const double expected = function.reference(operands[i]);
    ASSERT_LE(ulps_from(Scalar::F32, std::bit_cast<uint32_t>(actual[i]), expected), function.ulps)
        << function.text << " of " << operands[i] << " is " << actual[i] << ", not " << expected;
  }
}

TEST_P(CudaLanguage, HasTheIntegerIntrinsics) {
  constexpr size_t kPairs = 64;
  std::vector<uint32_t> operands = random_words(2 * kPairs, 1);
  std::ranges::copy(std::array{0U, 0U, 0U, 64U, 1U << 31, 0U, ~0U, ~0U}, operands.begin());
#define NAME(computed, expected) #computed,
  const std::vector<const char*> names{INTEGER_FUNCTIONS(NAME)};
  const auto results = output<uint32_t>(names.size() * kPairs);
  run(kernel("library.cu", "of_integers"), {{"operands", upload(operands)}, {"results", results}}, Groups{1, 1, 1});
  const std::vector<uint32_t> actual = results.read();
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const uint32_t a = operands[2 * pair];
    const uint32_t b = operands[(2 * pair) + 1];
    const uint64_t wide = (uint64_t{a} << 32) | b;
#define EXPECTED(computed, expected) static_cast<uint32_t>(expected),
    const std::vector<uint32_t> expected{INTEGER_FUNCTIONS(EXPECTED)};
    for (size_t i = 0; i < names.size(); ++i) {
      ASSERT_EQ(actual[(i * kPairs) + pair], expected[i]) << names[i] << " of " << a << " and " << b;
    }
  }
}

}  // namespace
}  // namespace spate::test
