#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {

constexpr uint32_t divide_up(uint32_t count, uint32_t step) { return (count + step - 1) / step; }

/// Row-major. The cells between a row's end and the next row are zero.
struct Matrix {
  uint32_t rows;
  uint32_t columns;
  uint32_t stride;
  std::vector<float> cells = std::vector<float>(size_t{rows} * stride);

  float& operator()(uint32_t row, uint32_t column) { return cells.at((size_t{row} * stride) + column); }
  float operator()(uint32_t row, uint32_t column) const { return cells.at((size_t{row} * stride) + column); }

  Matrix& fill(const std::function<double(uint32_t row, uint32_t column)>& cell) {
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t column = 0; column < columns; ++column)
        (*this)(row, column) = static_cast<float>(cell(row, column));
    }
    return *this;
  }
  Matrix& randomise(uint32_t seed, float scale = 1) {
    const std::vector<float> values = random_floats(size_t{rows} * columns, seed, -scale, scale);
    return fill([&](uint32_t row, uint32_t column) { return values[(size_t{row} * columns) + column]; });
  }
};

inline Matrix dense(uint32_t rows, uint32_t columns) { return {rows, columns, columns}; }
/// Each row is a whole number of vec4s.
inline Matrix padded(uint32_t rows, uint32_t columns) { return {rows, columns, divide_up(columns, 4) * 4}; }

inline double dot_rows(const Matrix& a, uint32_t a_row, const Matrix& b, uint32_t b_row) {
  double sum = 0;
  for (uint32_t i = 0; i < a.columns; ++i) sum += double{a(a_row, i)} * b(b_row, i);
  return sum;
}

/// Compares all but the padding.
inline void expect_matches(const Output<float>& output, const Matrix& expected) {
  const Matrix written{expected.rows, expected.columns, expected.stride, output.read()};
  Matrix actual{expected.rows, expected.columns, expected.stride};
  EXPECT_LT(relative_l2(actual.fill(written).cells, expected.cells), 1e-5);
}

}  // namespace spate::test
