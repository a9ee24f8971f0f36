#include "spate/runtime/core/matrix_units.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/tests/cuda_shim/shim.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/numbers.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

using enum MatrixUnits;
using enum Scalar;
using testing::HasSubstr;
using testing::Not;
using Triple = std::array<uint32_t, 3>;

/// A kernel of products.splash, and what its code should use on Hopper.
struct Form {
  std::string kernel;
  Triple tile;  ///< M, N and K.
  uint32_t invocations;
  std::string uses;
  bool a_transposed = false;
  bool b_transposed = false;
  Scalar scalar = F16;
  uint32_t stages = 3;

  std::string name() const { return fmt::format("{} {}x{}x{}", kernel, tile[0], tile[1], tile[2]); }

  Kernel compile() const {
    driver::Options options{.kernels = {kernel}, .targets = {Target::Cuda}};
    options.defines = {{"E", std::string(name_of(scalar))},  {"M", std::to_string(tile[0])},
                       {"N", std::to_string(tile[1])},       {"K", std::to_string(tile[2])},
                       {"W", std::to_string(invocations)},   {"STAGES", std::to_string(stages)},
                       {"TA", fmt::to_string(a_transposed)}, {"TB", fmt::to_string(b_transposed)}};
    const std::string path = source_path("tests/compiler/targets/cuda/products.splash").string();
    return Kernel(std::move(driver::compile({path}, options).take_or_fail().kernels.at(0)));
  }

  Program emit(MatrixUnits units, targets::EmitOptions options = {}) const {
    options.matrices = targets::cuda::matrix_support(units);
    options.workgroup_bytes = targets::cuda::least_workgroup_bytes(units);
    return targets::emit(ir::deserialize(compile().compiled().ir), Target::Cuda, options);
  }
};

/// Between them: each swizzle, each transposing, and each way to share rows and columns among warps.
std::vector<Form> forms() {
  return {{"counted", {128, 16, 64}, 256, "await_products_but_1", false, true},
          {"counted", {64, 128, 16}, 256, "wgmma_bf16_n64_turned_a_turned_b", true, false, BF16, 2},
          {"persistent", {128, 64, 32}, 128, "wgmma_f16_n64_turned_b"},
          {"in_three_parts", {64, 32, 16}, 256, "wgmma_f16_n16_turned_b_from_zero"},
          {"chained", {64, 48, 32}, 128, "wgmma_f16_n48_held_a", false, false, F16, 2},
          {"chained", {32, 24, 16}, 128, "mma_bf16", true, true, BF16},
          {"fragments", {32, 16, 32}, 32, "load_4_matrices_transposed", false, true},
          {"fragments", {16, 8, 16}, 32, "load_2_matrices(", true, false}};
}

/// A matrix of 16-bit floats. What lies between its rows is a NaN.
struct Stored {
  Stored(uint32_t rows, uint32_t columns, bool is_transposed, uint32_t step)
      : transposed(is_transposed),
        stride(((transposed ? rows : columns) + step - 1) / step * step),
        bits(size_t{stride} * (transposed ? columns : rows), 0xFFFF) {}

  uint16_t& operator[](uint32_t row, uint32_t column) {
    return bits.at(transposed ? (column * stride) + row : (row * stride) + column);
  }

  bool transposed;
  uint32_t stride;
  std::vector<uint16_t> bits;
};

/// Small whole numbers, whose sums are exact in any order. Strides are multiples of `step`.
struct Problem {
  Problem(const Form& form, uint32_t step)
      : size(size_for(form)),
        a(size[0], size[2], form.a_transposed, step),
        b(size[2], size[1], form.b_transposed, step),
        y(size[0], size[1], false, step),
        strides{a.stride, b.stride, y.stride} {
    const auto [m, n, k] = size;
    const std::vector<uint32_t> words = random_words(size_t{k} * (m + n), 1);
    const auto number = [&](uint32_t line, uint32_t term) { return ((words[(line * k) + term] >> 8) % 7) - 3.0; };
    const auto bits = [&](double value) { return static_cast<uint16_t>(bits_from(form.scalar, value)); };
    for (uint32_t i = 0; i < m * k; ++i) a[i / k, i % k] = bits(number(i / k, i % k));
    for (uint32_t i = 0; i < n * k; ++i) b[i % k, i / k] = bits(number(m + (i / k), i % k));
    for (uint32_t i = 0; i < m * n; ++i) {
      double sum = 0;
      for (uint32_t term = 0; term < k; ++term) sum += number(i / n, term) * number(m + (i % n), term);
      y[i / n, i % n] = bits(sum);
    }
  }

  /// Enough steps to go round the stages; and ragged, for tiles.
  static Triple size_for(const Form& form) {
    const auto [m, n, k] = form.tile;
    return form.kernel == "fragments" ? Triple{2 * m, 2 * n, 3 * k} : Triple{m + 3, n - 3, (4 * k) + 5};
  }

  Triple size;
  Stored a;
  Stored b;
  Stored y;
  Triple strides;
};

void expect_right_in(const CudaShim& shim, size_t program, const Form& form, uint32_t step) {
  Problem problem(form, step);
  std::vector<uint16_t> y(problem.y.bits.size(), 0xFFFF);
  const auto bytes = [](auto& values) { return std::as_writable_bytes(std::span(values)); };
  const Groups groups =
      form.compile().info().grid->evaluate([&](uint32_t, uint32_t axis) { return problem.size.at(axis); });
  EXPECT_NO_THROW(shim.run(program, {{form.invocations, 1, 1},
                                     groups,
                                     {bytes(problem.a.bits), bytes(problem.b.bits), bytes(y), bytes(problem.size),
                                      bytes(problem.strides)}}));
  EXPECT_TRUE(y == problem.y.bits);
}

class MatrixUnitsOnTheHost : public testing::Test {
 protected:
  void SetUp() override {
    if (!CudaShim::is_available()) GTEST_SKIP() << "the C++ compiler that built the tests isn't here";
  }
};

TEST_F(MatrixUnitsOnTheHost, EveryFormMultiplies) {
  const std::vector<Form> all = forms();
  std::vector<Program> programs;
  for (const Form& form : all) programs.insert(programs.end(), {form.emit(Wgmma), form.emit(Mma)});
  const CudaShim shim(programs);
  for (size_t i = 0; i < programs.size(); ++i) {
    const Form& form = all[i / 2];
    SCOPED_TRACE(fmt::format("{}, program {}", form.name(), i));
    EXPECT_THAT(programs[i].code, HasSubstr(i % 2 == 0 ? form.uses : "mma.sync"));
    expect_right_in(shim, i, form, 8);
    // Only the copy engine needs aligned strides.
    if (i % 2 == 0 || form.kernel == "fragments") continue;
    for (const uint32_t step : {1U, 2U}) expect_right_in(shim, i, form, step);
  }
}

TEST_F(MatrixUnitsOnTheHost, WgmmaDoesWithoutTheCopyEngine) {
  const Form form = forms()[0];
  const std::array programs{form.emit(Wgmma, {.dynamic_uniforms = {3}}),
                            form.emit(Wgmma, {.narrow_buffers = {0, 1, 2}})};
  const CudaShim shim(programs);
  for (size_t i = 0; i < programs.size(); ++i) {
    EXPECT_THAT(programs[i].code, HasSubstr("wgmma.mma_async"));
    EXPECT_TRUE(programs[i].tensor_maps.empty());
    expect_right_in(shim, i, form, i == 0 ? 8 : 1);
  }
}

TEST_F(MatrixUnitsOnTheHost, AMissingWaitGivesAWrongResult) {
  const Form form = forms()[0];
  Program program = form.emit(Wgmma);
  const std::string wait = "wait_group.sync.aligned 1";
  program.code[program.code.find(wait) + wait.size() - 1] = '2';
  const CudaShim shim(std::array{program});
  EXPECT_NONFATAL_FAILURE(expect_right_in(shim, 0, form, 8), "problem.y.bits");
}

TEST(MatrixUnitsText, TakesOnlyTheStagesThatFit) {
  const Form large{"counted", {128, 256, 64}, 256, "", false, true, F16, 6};
  constexpr uint32_t kStageBytes = 2 * (128 + 256) * 64;
  EXPECT_EQ(large.emit(Wgmma).requirements.workgroup_bytes / kStageBytes, 4U);
  EXPECT_EQ(large.emit(Mma).requirements.workgroup_bytes / kStageBytes, 2U);
}

TEST(MatrixUnitsText, LeavesRegistersForTheWorkgroupsThatFit) {
  const auto code = [](uint32_t n, uint32_t stages) {
    return Form{"counted", {128, n, 64}, 256, "", false, true, F16, stages}.emit(Wgmma).code;
  };
  EXPECT_THAT(code(128, 3), HasSubstr("__launch_bounds__(256, 2)"));
  EXPECT_THAT(code(128, 4), HasSubstr("__launch_bounds__(256, 1)"));
  EXPECT_THAT(code(256, 2), HasSubstr("__launch_bounds__(256, 1)"));
}

TEST(MatrixUnitsText, IsPlainForWhatTheUnitsCantTake) {
  for (const Form& form : {Form{"counted", {24, 16, 16}, 64}, Form{"counted", {16, 16, 16}, 48},
                           Form{"counted", {64, 64, 1024}, 128}, Form{"fragments", {8, 8, 8}, 32}}) {
    const Program program = form.emit(Wgmma);
    EXPECT_EQ(program.requirements.matrix_units, None) << form.name();
    EXPECT_THAT(program.code, Not(HasSubstr("asm volatile"))) << form.name();
  }
}

TEST(MatrixUnitsText, NvrtcAcceptsEveryForm) {
  const ScratchFolder cache;
  std::optional<backends::cuda::Compiler> compiler;
  try {
    compiler.emplace(13, cache.path());
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Form& form : forms()) {
    EXPECT_NO_THROW(compiler->cubin(form.emit(Wgmma).code, 90, true)) << form.name();
    EXPECT_NO_THROW(compiler->cubin(form.emit(Mma).code, 80)) << form.name();
  }
}

using MatrixUnitsOnAGpu = BackendTest;
INSTANTIATE_TEST_SUITE_P(, MatrixUnitsOnAGpu, testing::Values(Backend::Cuda), backend_label);

TEST_P(MatrixUnitsOnAGpu, EveryFormMultiplies) {
  for (const Form& form : forms()) {
    const Kernel kernel = form.compile();
    for (const MatrixUnits level : matrix_levels(device())) {
      if (level == None) continue;
      const MatrixUnitsInUse use(device(), level);
      for (const uint32_t step : {8U, 2U, 1U}) {
        const Problem problem(form, step);
        const auto factor = [](const Stored& matrix) { return Buffer(upload(matrix.bits)); };
        const auto y = output<uint16_t>(problem.y.bits.size());
        run(kernel, {{"a", factor(problem.a)},
                     {"b", factor(problem.b)},
                     {"y", Buffer(y)},
                     {"size", problem.size},
                     {"strides", problem.strides}});
        EXPECT_TRUE(y.read() == problem.y.bits) << form.name() << " on " << name_of(level) << ", step " << step;
      }
    }
  }
}

}  // namespace
}  // namespace spate::test
