// The convolution's code for an H100, run on the host under the CUDA shim, against a plain loop.

#include <map>
#include <ranges>

#include <gtest/gtest.h>

#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/core/kernel.hpp"
#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/harness/data.hpp"

namespace spate {
namespace {

/// Two pictures of 3 rows, under 3 × 3 taps with a padding of 1. It ends with a ReLU and a residual.
struct StridedPicture {
  static constexpr uint32_t kRows = 3;

  /// Small whole numbers, whose sums are exact in any order.
  static std::vector<Half> numbers(size_t count) {
    std::vector<Half> halves;
    for (const uint32_t word : test::random_words(count, count)) halves.push_back(Half::from((word >> 8) % 5 - 2.0));
    return halves;
  }

  float expected(uint32_t pixel, uint32_t output) const {
    const uint32_t line = pixel / out_width;
    float sum = bias[output];
    for (uint32_t tap = 0; tap < 9; ++tap) {
      const uint32_t row = (line % kRows) + (tap / 3) - 1;
      const uint32_t column = (pixel % out_width * stride) + (tap % 3) - 1;
      for (uint32_t input = 0; input < inputs && row < kRows && column < width; ++input) {
        sum += x[(((((line / kRows * kRows) + row) * width) + column) * inputs) + input].value() *
               weights[(((tap * inputs) + input) * outputs) + output].value();
      }
    }
    return std::max(sum, 0.0F) + residual[(pixel * outputs) + output].value();
  }

  uint32_t inputs = 0;
  uint32_t outputs = 0;
  uint32_t stride = 0;
  uint32_t out_width = 67;
  uint32_t width = out_width * stride;
  uint32_t pixels = 2 * kRows * out_width;
  std::vector<Half> x = numbers(size_t{2} * kRows * width * inputs);
  std::vector<Half> weights = numbers(size_t{9} * inputs * outputs);
  std::vector<float> bias{std::from_range, numbers(outputs) | std::views::transform(&Half::value)};
  std::vector<Half> residual = numbers(size_t{pixels} * outputs);
};

void expect_right_under_shim(const test::CudaShim& shim, size_t program, const KernelInfo& info, StridedPicture task) {
  std::vector<Half> y(task.residual.size(), Half{0xFFFF});
  const auto bytes_in = [](auto& numbers) { return std::as_writable_bytes(std::span(numbers)); };
  const std::map<std::string, std::span<std::byte>> buffers{{"x", bytes_in(task.x)},
                                                            {"weights", bytes_in(task.weights)},
                                                            {"bias", bytes_in(task.bias)},
                                                            {"residual", bytes_in(task.residual)},
                                                            {"y", bytes_in(y)}};
  std::map<std::string, std::vector<uint32_t>> uniforms{{"function", {1}},
                                                        {"alpha", {0}},
                                                        {"beta", {0}},
                                                        {"size", {task.width, 3}},
                                                        {"out_size", {task.out_width, 3}},
                                                        {"taps", {3, 3}},
                                                        {"stride", {task.stride, 1}},
                                                        {"dilation", {1, 1}},
                                                        {"padding", {1, 1}},
                                                        {"batch", {2}},
                                                        {"has_residual", {1}},
                                                        {"residual_first", {0}},
                                                        {"spread", {1, 1}},
                                                        {"groups", {1}},
                                                        {"inputs", {task.inputs}},
                                                        {"outputs", {task.outputs}},
                                                        {"pixels", {task.pixels}}};
  test::CudaLaunch launch{.workgroup_size = info.workgroup_size};
  launch.groups = info.grid->evaluate(
      [&](uint32_t index, uint32_t axis) { return uniforms.at(info.parameters[index].name).at(axis); });
  for (const auto& parameter : info.parameters) {
    launch.arguments.push_back(buffers.contains(parameter.name) ? buffers.at(parameter.name)
                                                                : bytes_in(uniforms.at(parameter.name)));
  }
  shim.run(program, launch);
  for (uint32_t i = 0; i < y.size(); ++i)
    ASSERT_EQ(y[i].value(), task.expected(i / task.outputs, i % task.outputs)) << info.id() << ", element " << i;
}

TEST(Hopper, TheConvolutionIsRightOnItsCopyEngineAndMatrixUnits) {
  if (!test::CudaShim::is_available()) GTEST_SKIP() << "there is no C++ compiler for the CUDA shim";
  targets::EmitOptions options;
  options.matrices = targets::cuda::matrix_support(MatrixUnits::Wgmma);
  options.workgroup_bytes = targets::cuda::least_workgroup_bytes(MatrixUnits::Wgmma);
  std::vector<KernelInfo> infos;
  std::vector<Program> programs;
  for (const CompiledKernel& kernel : kernels::package().kernels) {
    if (!kernel.info.id().starts_with("graph/pixel_convolution/matrix/")) continue;
    infos.push_back(kernel.info);
    programs.push_back(targets::emit(ir::deserialize(kernel.ir), Target::Cuda, options));
    EXPECT_TRUE(programs.back().code.contains("wgmma") && programs.back().code.contains("cp.async.bulk"));
  }
  ASSERT_EQ(programs.size(), 3);
  const test::CudaShim shim(programs);
  for (size_t i = 0; i < programs.size(); ++i) {
    expect_right_under_shim(shim, i, infos[i], {.inputs = 24, .outputs = 72, .stride = 2});
    expect_right_under_shim(shim, i, infos[i], {.inputs = 72, .outputs = 24, .stride = 1});
  }
}

}  // namespace
}  // namespace spate
