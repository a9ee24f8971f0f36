// The kernels that read weights, against the numbers that the `gguf` package takes the same bytes for.

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "models.hpp"
#include "spate/runtime/registry/ways.hpp"

namespace spate::hub {
namespace {

using kernels::padded;
using Numbers = std::vector<float>;

constexpr float kNormEpsilon = 0.01F;
constexpr uint32_t kVectors = 2;

struct StoredMatrix {
  kernels::Weights weights;
  Numbers numbers;

  /// [vectors][rows], of vectors that are [vectors][columns].
  Numbers times(const Numbers& x) const {
    Numbers y;
    for (size_t first = 0; first < x.size(); first += weights.columns) {
      for (size_t row = 0; row < weights.rows; ++row) {
        const float* start = &numbers[row * weights.columns];
        y.push_back(static_cast<float>(std::inner_product(start, start + weights.columns, &x[first], 0.0)));
      }
    }
    return y;
  }

  Numbers pad(const Numbers& x) const {
    Numbers result(x.size() / weights.columns * padded(weights.columns));
    for (size_t i = 0; i < x.size(); ++i) {
      result[(i / weights.columns * padded(weights.columns)) + (i % weights.columns)] = x[i];
    }
    return result;
  }
};

Numbers rms_normed(Numbers x, const Numbers& gain) {
  for (size_t first = 0; first < x.size(); first += gain.size()) {
    const auto own = std::span(x).subspan(first, gain.size());
    const double squares = std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
    const double scale = 1 / std::sqrt((squares / static_cast<double>(own.size())) + kNormEpsilon);
    for (size_t i = 0; i < own.size(); ++i) own[i] = static_cast<float>(own[i] * scale * gain[i]);
  }
  return x;
}

class WeightKernels : public test::ModelTest {
 protected:
  using Check = std::function<void(const Launch&, const StoredMatrix&)>;

  /// On each matrix, in each way. Lavapipe compiles slowly, so there it is only in the registry's own.
  static void on_each_matrix(const Check& check) {
    static const Gguf file = Gguf::open(test::model_folder("weights.gguf"));
    WeightSpace space({&device()});
    WeightLoader load(file, space, "the test");
    for (const std::string& tensor : file.names()) {
      if (!tensor.ends_with(".weight")) continue;
      const std::string name = tensor.substr(0, tensor.rfind('.'));
      const std::vector<uint64_t>& shape = file.at(tensor).shape;
      const Linear linear = load.linear({{name, static_cast<uint32_t>(shape[0])}}, static_cast<uint32_t>(shape[1]));
      load.finish();
      const StoredMatrix matrix{linear.parts[0], load.numbers(name + ".numbers", shape)};
      SCOPED_TRACE(name);
      const bool interpreted = backend() == Backend::Cpu;
      for_each_way(device(), registry(), "", [&](const Launch& launch, const Way&) { check(launch, matrix); },
                   {.vary_kernels = interpreted || on_gpu(), .admits = [=](const KernelInfo&) { return interpreted; }});
    }
  }

  static Numbers result(const Launch& launch, const test::Output<float>& y) {
    launch.recorder.finish().run();
    return y.read();
  }

  /// Checks a product with `x` as it is, and rounded to 16 bits, which moves a sum by about 2^-16 of its terms.
  static void check_matvec(void (*operation)(Launch, const kernels::Weights&, const kernels::MatvecOperands&),
                           const std::function<Numbers(const StoredMatrix&, const Numbers& x, const Numbers& gain,
                                                       const Numbers& start)>& expected,
                           uint32_t rows_for_each = 1) {
    for (const bool may_round : {false, true}) {
      on_each_matrix([&](const Launch& launch, const StoredMatrix& matrix) {
        const uint32_t width = matrix.weights.rows / rows_for_each;
        const Numbers x = test::random_floats(size_t{kVectors} * matrix.weights.columns, 1);
        const Numbers gain = test::random_floats(matrix.weights.columns, 2);
        const Numbers start = test::random_floats(size_t{kVectors} * width, 3);
        const auto y = output_from(start);
        operation(launch, matrix.weights,
                  {.x = upload(matrix.pad(x)),
                   .y = y,
                   .tokens = kVectors,
                   .y_stride = width,
                   .gain = upload(matrix.pad(gain)),
                   .epsilon = kNormEpsilon,
                   .may_round = may_round});
        EXPECT_LT(test::relative_l2(result(launch, y), expected(matrix, x, gain, start)), may_round ? 3e-4 : 1e-5);
      });
    }
  }
};

TEST_P(WeightKernels, ExpandToTheNumbersOfTheGgufPackage) {
  on_each_matrix([&](const Launch& launch, const StoredMatrix& matrix) {
    const Numbers expected = matrix.pad(matrix.numbers);
    const auto y = output<float>(expected.size());
    const auto halves = output<uint16_t>(expected.size());
    kernels::expand(launch, matrix.weights, Scalar::F32, y);
    kernels::expand(launch, matrix.weights, Scalar::F16, halves);
    EXPECT_EQ(result(launch, y), expected);
    Numbers widened;
    for (const uint16_t bits : halves.read()) widened.push_back(Half{bits}.value());
    EXPECT_LT(test::relative_l2(widened, expected), 0x1p-10);
  });
}

TEST_P(WeightKernels, EmbedARowOrPastTheEndTheLast) {
  on_each_matrix([&](const Launch& launch, const StoredMatrix& matrix) {
    const Numbers all = matrix.pad(matrix.numbers);
    const ptrdiff_t stride = padded(matrix.weights.columns);
    Numbers expected(all.begin() + stride, all.begin() + (2 * stride));
    expected.insert(expected.end(), all.end() - stride, all.end());
    const auto y = output<float>(expected.size());
    kernels::embed(launch, matrix.weights, upload<uint32_t>({1, kernels::kNoToken}), 2, y);
    EXPECT_EQ(result(launch, y), expected);
  });
}

TEST_P(WeightKernels, AnEmbeddingVariantKeepsItsOwnGrid) {
  const Kernel one_workgroup = test::compile_splash(R"({ embedding: {
    domain: "ml"  variant: "serial"  dtype: "f32"  weights: shader.buffer(f32)  ids: shader.buffer(u32)
    y: shader.buffer_rw(f32)  rows: shader.uniform(u32)  columns: shader.uniform(u32)  tokens: shader.uniform(u32)
    grid: shader.grid(1)
    main: fn() { for i in 0..self.columns { self.y[i] = self.weights[i] * f32(group_count().x) } }
  } })");
  Registry own;
  own.add({.kernels = {one_workgroup.compiled()}});
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = own};
  const Numbers row{1, 2, 3};
  const auto y = output<float>(3);
  kernels::embed(launch, {.words = BufferOf<uint32_t>(upload(row)), .rows = 1, .columns = 3}, upload<uint32_t>({0}), 1,
                 y);
  EXPECT_EQ(result(launch, y), row);
}

TEST_P(WeightKernels, MatvecAdd) {
  check_matvec(kernels::matvec_add,
               [](const StoredMatrix& matrix, const Numbers& x, const Numbers&, const Numbers& start) {
                 Numbers y = matrix.times(x);
                 std::ranges::transform(y, start, y.begin(), std::plus{});
                 return y;
               });
}

TEST_P(WeightKernels, NormMatvec) {
  check_matvec(kernels::norm_matvec, [](const StoredMatrix& matrix, const Numbers& x, const Numbers& gain,
                                        const Numbers&) { return matrix.times(rms_normed(x, gain)); });
}

TEST_P(WeightKernels, NormSwiglu) {
  const auto expected = [](const StoredMatrix& matrix, const Numbers& x, const Numbers& gain, const Numbers& start) {
    const Numbers both = matrix.times(rms_normed(x, gain));
    const size_t width = matrix.weights.rows / 2;
    Numbers y(start.size());
    for (size_t i = 0; i < y.size(); ++i) {
      const size_t gate = i + (i / width * width);
      y[i] = both[gate] / (1 + std::exp(-both[gate])) * both[gate + width];
    }
    return y;
  };
  check_matvec(kernels::norm_swiglu, expected, 2);
}

TEST_P(WeightKernels, BatchProduct) {
  if (!on_gpu() && backend() != Backend::Cpu) GTEST_SKIP() << "lavapipe has no matrix units of that shape";
  on_each_matrix([&](const Launch& launch, const StoredMatrix& matrix) {
    const uint32_t rows = matrix.weights.rows;
    // The interpreter takes each type's narrowest matrix, and one type's next.
    if (!on_gpu() && rows != 8 && (rows != 70 || matrix.weights.type != kernels::WeightType::Q5_1)) return;
    const uint32_t tokens = rows == 70 ? 35 : 3;
    const uint32_t splits = rows == 70 ? 1 : 3;
    Numbers x = test::random_floats(size_t{tokens} * matrix.weights.columns, 1);
    for (float& number : x) number = Half::from(number).value();
    std::vector<uint16_t> halves;
    for (const float number : matrix.pad(x)) halves.push_back(Half::from(number).bits);
    const auto sums = output<float>(size_t{splits} * tokens * rows);
    kernels::batch_product(
        launch, matrix.weights,
        {.x = upload(halves), .sums = sums, .tokens = tokens, .splits = splits, .sums_stride = rows});
    Numbers y(size_t{tokens} * rows);
    for (size_t i = 0; const float part : result(launch, sums)) y[i++ % y.size()] += part;
    EXPECT_LT(test::relative_l2(y, matrix.times(x)), 2e-3);
  });
}

SPATE_ON_EVERY_BACKEND(WeightKernels);

}  // namespace
}  // namespace spate::hub
