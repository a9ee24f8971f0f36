// The library's kernels against plain double-precision references, in every variant that fits the device.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "attention_kernels.hpp"
#include "linear_kernels.hpp"
#include "spate/kernels/operations.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::kernels {
namespace {

using Numbers = std::vector<float>;
constexpr double kTolerance = 1e-5;
constexpr float kEpsilon = 0.01F;

Numbers pad(Numbers values) {
  values.resize(padded(values.size()));
  return values;
}

/// A random matrix as the kernels take it, and the same numbers as f32.
struct Matrix {
  Matrix(Device& device, const std::string& dtype, uint32_t rows, uint32_t width) : columns(width) {
    std::vector<uint16_t> narrow;
    for (uint32_t row = 0; row < rows; ++row) {
      for (const float value : pad(test::random_floats(columns, row + 100))) {
        narrow.push_back(dtype == "f16" ? Half::from(value).bits : BFloat16::from(value).bits);
        const float rounded = dtype == "f16" ? Half{narrow.back()}.value() : BFloat16{narrow.back()}.value();
        numbers.push_back(dtype == "f32" ? value : rounded);
      }
    }
    words = BufferOf<uint32_t>(dtype == "f32" ? Buffer(device.upload(numbers)) : Buffer(device.upload(narrow)));
  }

  Numbers times(const Numbers& x, const Numbers& bias) const {
    Numbers y(bias);
    for (size_t row = 0; row < y.size(); ++row) {
      y[row] =
          static_cast<float>(std::inner_product(x.begin(), x.end(), &numbers[row * padded(columns)], double{y[row]}));
    }
    return y;
  }

  uint32_t columns;
  Numbers numbers;
  BufferOf<uint32_t> words;
};

Numbers rms_norm(Numbers x, const Numbers& gain) {
  const double squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  const double scale = 1 / std::sqrt((squares / static_cast<double>(x.size())) + kEpsilon);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(x[i] * scale * gain[i]);
  return x;
}

class Library : public test::BackendTest {
 protected:
  static const Registry& registry() {
    static const Registry* const made = [] {
      auto* filled = new Registry;
      filled->add(package());
      return filled;
    }();
    return *made;
  }

  /// Runs `check` with a launch for each variant and dtype of the operation that suits this kind of device.
  void for_each_kernel(std::string_view name, const std::function<void(const Launch&)>& check) {
    int checked = 0;
    for (const Kernel& kernel : registry().kernels()) {
      const Attributes& about = kernel.info().attributes;
      if (about.kernel_name != name || about.device_kind.value_or(device().info().kind) != device().info().kind)
        continue;
      SCOPED_TRACE(about.id());
      Recorder recorder(device());
      check({.recorder = recorder, .registry = registry(), .dtype = about.dtype, .variant = about.variant});
      ++checked;
    }
    EXPECT_GT(checked, 0);
  }

  /// Runs what was recorded. `output` has one more number than expected, which must still be `kGuard`.
  void expect_result(const Launch& launch, const BufferOf<float>& output, const Numbers& expected) {
    launch.recorder.finish().run();
    Numbers actual = device().download(output);
    EXPECT_EQ(actual.back(), kGuard);
    actual.pop_back();
    EXPECT_LT(test::relative_l2(actual, expected), kTolerance);
  }
  BufferOf<float> guarded(Numbers values) {
    values.push_back(kGuard);
    return device().upload(values);
  }

  static constexpr float kGuard = 1234.5F;
  /// Rows and columns: the least, odd ones, and more columns than a workgroup takes in one trip.
  static constexpr std::array<std::pair<uint32_t, uint32_t>, 3> kShapes{{{1, 1}, {37, 45}, {10, 1203}}};
};

TEST_P(Library, MatvecAdd) {
  for_each_kernel("matvec_add", [&](const Launch& launch) {
    for (const auto& [rows, columns] : kShapes) {
      const Matrix matrix(device(), launch.dtype, rows, columns);
      const Numbers x = test::random_floats(columns, 1);
      const Numbers start = test::random_floats(rows, 2);
      const auto y = guarded(start);
      ml::matvec_add(launch, {.x = device().upload(pad(x)),
                              .weights = matrix.words,
                              .bias = none,
                              .has_bias = 0U,
                              .columns = columns,
                              .y = y,
                              .rows = rows});
      expect_result(launch, y, matrix.times(x, start));
    }
  });
}

TEST_P(Library, NormMatvec) {
  for_each_kernel("norm_matvec", [&](const Launch& launch) {
    for (const auto& [rows, columns] : kShapes) {
      const Matrix matrix(device(), launch.dtype, rows, columns);
      const Numbers x = test::random_floats(columns, 1);
      const Numbers gain = test::random_floats(columns, 2);
      const Numbers bias = test::random_floats(rows, 3);
      const auto y = guarded(Numbers(rows, NAN));
      ml::norm_matvec(launch, {.x = device().upload(pad(x)),
                               .weights = matrix.words,
                               .bias = device().upload(bias),
                               .has_bias = 1U,
                               .columns = columns,
                               .y = y,
                               .rows = rows,
                               .gain = device().upload(pad(gain)),
                               .epsilon = kEpsilon});
      expect_result(launch, y, matrix.times(rms_norm(x, gain), bias));
    }
  });
}

TEST_P(Library, NormSwiglu) {
  for_each_kernel("norm_swiglu", [&](const Launch& launch) {
    for (const auto& [width, columns] : kShapes) {
      const Matrix matrix(device(), launch.dtype, 2 * width, columns);
      const Numbers x = test::random_floats(columns, 1);
      const Numbers gain = test::random_floats(columns, 2);
      const auto y = guarded(Numbers(width, NAN));
      ml::norm_swiglu(launch, {.x = device().upload(pad(x)),
                               .weights = matrix.words,
                               .bias = none,
                               .has_bias = 0U,
                               .columns = columns,
                               .gain = device().upload(pad(gain)),
                               .epsilon = kEpsilon,
                               .y = y,
                               .width = width});
      const Numbers both = matrix.times(rms_norm(x, gain), Numbers(size_t{2} * width));
      Numbers expected(width);
      for (uint32_t i = 0; i < width; ++i) expected[i] = both[i] / (1 + std::exp(-both[i])) * both[width + i];
      expect_result(launch, y, expected);
    }
  });
}

TEST_P(Library, Embedding) {
  for_each_kernel("embedding", [&](const Launch& launch) {
    constexpr uint32_t kColumns = 301;
    const Matrix table(device(), launch.dtype, 3, kColumns);
    const auto y = guarded(Numbers(kColumns, NAN));
    embed(launch, {.table = table.words, .y = y, .columns = kColumns, .token = 2U});
    const float* row = &table.numbers[size_t{2} * padded(kColumns)];
    expect_result(launch, y, Numbers(row, row + kColumns));
  });
}

TEST_P(Library, AnEmbeddingVariantKeepsItsOwnGrid) {
  const Kernel one_workgroup = test::compile_splash(R"({ embedding: {
    domain: "ml"  variant: "serial"  dtype: "f32"  table: shader.buffer(f32)  y: shader.buffer_rw(f32)
    columns: shader.uniform(u32)  stride: shader.uniform(u32)  token: shader.uniform(u32)  grid: shader.grid(1)
    main: fn() { for i in 0..self.columns { self.y[i] = self.table[i] * f32(group_count().x) } }
  } })");
  Registry own;
  own.add({.kernels = {one_workgroup.compiled()}});
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = own};
  const Numbers row{1, 2, 3};
  const auto y = guarded(Numbers(3, NAN));
  embed(launch, {.table = upload(row), .y = y, .columns = 3, .token = 0U});
  expect_result(launch, y, row);
}

struct Heads {
  uint32_t heads;
  uint32_t kv_heads;
  uint32_t size;
  uint32_t length;
};

/// Keys and values are [kv head][position][number].
Numbers attention(const Heads& shape, const Numbers& queries, const Numbers& keys, const Numbers& values) {
  Numbers y;
  for (size_t head = 0; head < shape.heads; ++head) {
    std::vector<double> sums(shape.size);
    double total = 0;
    for (size_t key = 0; key < shape.length; ++key) {
      const size_t at = ((head / (shape.heads / shape.kv_heads) * shape.length) + key) * shape.size;
      const double share =
          std::exp(std::inner_product(&keys[at], &keys[at] + shape.size, &queries[head * shape.size], 0.0));
      total += share;
      for (size_t i = 0; i < shape.size; ++i) sums[i] += share * values[at + i];
    }
    for (const double sum : sums) y.push_back(static_cast<float>(sum / total));
  }
  return y;
}

TEST_P(Library, DecodeAttentionReadsNothingPastItsPosition) {
  for_each_kernel("decode_attention", [&](const Launch& launch) {
    for (const Heads shape : {Heads{1, 1, 4, 1}, Heads{6, 2, 12, 256}, Heads{3, 3, 80, 257}, Heads{2, 1, 256, 600}}) {
      const uint32_t capacity = shape.length + 3;
      const Numbers queries = test::random_floats(size_t{shape.heads} * shape.size, 1);
      const Numbers keys = test::random_floats(size_t{shape.kv_heads} * shape.length * shape.size, 2);
      const Numbers values = test::random_floats(keys.size(), 3);
      Numbers key_cache(size_t{shape.kv_heads} * capacity * shape.size, NAN);
      Numbers value_cache = key_cache;
      for (size_t i = 0; i < keys.size(); ++i) {
        const size_t number = i % shape.size;
        const size_t position = i / shape.size % shape.length;
        const size_t head = i / shape.size / shape.length;
        key_cache[(((((head * shape.size) + number) / 4 * capacity) + position) * 4) + (number % 4)] = keys[i];
        value_cache[(((head * capacity) + position) * shape.size) + number] = values[i];
      }
      const auto y = guarded(Numbers(queries.size(), NAN));
      ml::decode_attention(launch, {.queries = device().upload(queries),
                                    .keys = device().upload(key_cache),
                                    .values = device().upload(value_cache),
                                    .y = BufferOf<float>(y.slice(0, queries.size())),
                                    .heads = shape.heads,
                                    .kv_heads = shape.kv_heads,
                                    .head_size = shape.size,
                                    .capacity = capacity,
                                    .position = shape.length - 1,
                                    .scale = 1.0F});
      expect_result(launch, y, attention(shape, queries, keys, values));
    }
  });
}

SPATE_ON_EVERY_BACKEND(Library);

}  // namespace
}  // namespace spate::kernels
