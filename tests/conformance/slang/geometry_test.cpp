#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "corpus.hpp"
#include "spate/tests/support/spirv_tools.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;
using Float2 = std::array<float, 2>;
using Float3 = std::array<float, 3>;
using Float4 = std::array<float, 4>;
using Float4x4 = std::array<Float4, 4>;

Float4x4 matrix_at(const std::vector<float>& numbers, size_t first) {
  Float4x4 matrix{};
  for (size_t at = 0; at < 16; ++at) matrix[at / 4][at % 4] = numbers.at(first + at);
  return matrix;
}

/// Of the upper left corner, as a sum over permutations.
float determinant_of(const Float4x4& matrix, size_t size) {
  std::vector<size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  float sum = 0;
  do {
    float term = 1;
    for (size_t row = 0; row < size; ++row) {
      term *= matrix[row][order[row]];
      for (size_t above = 0; above < row; ++above) term *= order[above] > order[row] ? -1 : 1;
    }
    sum += term;
  } while (std::ranges::next_permutation(order).found);
  return sum;
}

TEST_P(SlangCorpus, ParticlesWithMatrices) {
  constexpr size_t kStride = 24;  // position, mass, velocity, padding, frame.
  std::vector<float> particles = small_numbers(4 * kStride, 1);
  for (size_t at = 3; at < particles.size(); at += kStride) particles[at] = 2;
  const Float4x4 turn = matrix_at(small_numbers(16, 2), 0);
  const Float3 gravity{1, -8, 2};
  std::vector<float> expected = particles;
  for (size_t start = 0; start < particles.size(); start += kStride) {
    const float* before = &particles[start];
    float* after = &expected[start];
    const Float4x4 frame = matrix_at(particles, start + 8);
    for (size_t axis = 0; axis < 3; ++axis) {
      after[4 + axis] += gravity[axis] / 4;
      after[axis] = std::inner_product(before, before + 3, frame[axis].begin(), frame[axis][3]) + (after[4 + axis] / 2);
    }
    for (size_t at = 0; at < 16; ++at) {
      after[8 + at] = 0;
      for (size_t k = 0; k < 4; ++k) after[8 + at] += turn[at / 4][k] * frame[k][at % 4];
    }
  }
  launch("step_particles", {{"turn_0", turn[0]},
                            {"turn_1", turn[1]},
                            {"turn_2", turn[2]},
                            {"turn_3", turn[3]},
                            {"gravity", gravity},
                            {"dt", 0.5F},
                            {"particles", particles}});
  for (size_t at = 7; at < particles.size(); at += kStride)
    particles[at] = expected[at];  // A store may change padding.
  EXPECT_EQ(particles, expected);
}

TEST_P(SlangCorpus, RowAndColumnMajor) {
  // Two rows of four floats, three columns of two, two matrices of two columns, and padding up to 16 bytes.
  std::vector<float> layouts{1, 2, 3, 0, 4, 5, 6, 0, 11, 14, 12, 15, 13, 16, 21, 22, 23, 24, 31, 32, 33, 34, 0, 0};
  layouts.resize(48);
  std::vector<float> y(6);
  launch("matrix_layouts",
         {{"layouts", layouts}, {"y", y}, {"added_0", Float3{100, 200, 300}}, {"added_1", Float3{400, 500, 600}}});
  EXPECT_THAT(y, ElementsAre(111, 212, 313, 414, 515, 616));
  EXPECT_THAT(std::span(layouts).subspan(24), ElementsAre(11, 12, 13, 0, 14, 15, 16, 0, 101, 404, 202, 505, 303, 606,
                                                          31, 32, 33, 34, 21, 22, 23, 24, 0, 0));
}

TEST_P(SlangCorpus, MatrixAlgebra) {
  std::vector<float> raw = small_numbers(32, 3);
  std::vector<float> y(24);
  launch("matrix_algebra", {{"raw", raw}, {"y", y}});
  for (size_t t = 0; t < 2; ++t) {
    const Float4x4 m = matrix_at(raw, (1 - t) * 16);
    EXPECT_THAT(
        std::span(y).subspan(t * 12, 12),
        ElementsAre(determinant_of(m, 4), determinant_of(m, 3), determinant_of(m, 2), m[3][t], m[0][2] + (2 * m[1][2]),
                    (m[1][0] * m[0][3]) + (m[1][1] * m[1][3]) + (m[1][2] * m[2][3]), m[1][2] * (m[1][2] - 2),
                    m[1][0] + (2 * m[1][1]), m[1][0] + (3 * m[1][1]), std::abs(m[3][t]), m[3][3], t == 0 ? 7 : 9));
  }
}

TEST_P(SlangCorpus, SkinningFromALongUniformArray) {
  struct Vertex {
    Float3 position;
    std::array<uint32_t, 2> joints;
    float blend;
  };
  std::vector<float> bones = small_numbers(size_t{16} * 12, 4);
  std::vector<Vertex> vertices;
  std::vector<float> expected;
  for (uint32_t index = 0; index < 8; ++index) {
    const Vertex& vertex =
        vertices.emplace_back(Float3{1, static_cast<float>(index), -2}, std::array{index, 15 - index}, 0.25F);
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto moved = [&](size_t joint) {
        const float* row = &bones[(joint * 12) + (axis * 4)];
        return std::inner_product(row, row + 3, vertex.position.begin(), row[3]);
      };
      expected.push_back(std::lerp(moved(vertex.joints[0]), moved(vertex.joints[1]), vertex.blend));
    }
  }
  std::vector<float> y(expected.size());
  launch("skin", {{"y", y}, {"bones", bones}, {"vertices", vertices}});
  EXPECT_EQ(y, expected);
}

TEST_P(SlangCorpus, RefractionFollowsSnell) {
  std::vector<Float4> rays;
  std::vector<float> expected;
  for (int index = 0; index < 16; ++index) {
    const float angle = (0.39F * static_cast<float>(index)) + 0.1F;
    rays.push_back({3 * std::sin(angle), 0, 3 * std::cos(angle), 0});
    const float onward = std::copysign(1.0F, std::cos(angle));
    const float sine = 1.25F * std::sin(angle);
    const bool passes = std::abs(sine) <= 1;
    expected.append_range(Float3{-onward, passes ? sine : 0, passes ? onward * std::sqrt(1 - (sine * sine)) : 0});
  }
  std::vector<float> y(expected.size());
  launch("optics", {{"y", y}, {"rays", rays}});
  EXPECT_THAT(y, is_near(expected, 1e-5F));
}

TEST_P(SlangCorpus, FrexpIsThatOfC) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> x{0, 1, -0.3F, 12345.678F, Limits::max(), Limits::min(), -0x1.8p-140F, -Limits::infinity()};
  std::vector<float> y(2 * x.size());
  launch("split_floats", {{"y", y}, {"x", x}});
  for (size_t at = 0; at < x.size(); ++at) {
    int exponent = 0;
    EXPECT_EQ(y[2 * at], std::frexp(x[at], &exponent)) << x[at];
    EXPECT_EQ(y[(2 * at) + 1], exponent) << x[at];
  }
}

TEST_P(SlangCorpus, MatricesFromGlsl) {
  if (!has_spirv_tools()) GTEST_SKIP() << "glslang, spirv-as or spirv-opt was not found";
  std::vector<float> x{1, 4, 2, 5, 3, 6, 0, 0};  // Three rows of two, and padding.
  x.append_range(random_floats(64, 5));
  for (size_t at = 0; at < 64; ++at) x[8 + at] += at % 16 % 5 == 0 ? 4 : 0;  // Far from singular.
  std::vector<float> expected;
  for (int t = 0; t < 4; ++t) {
    for (int row = 0; row < 4; ++row) expected.push_back(row == t ? 1 : 0);
    for (const int number : {1, 1, (t % 2 * 3) + (t % 3) + 1, 63 + (t % 2 == 0 ? 300 : 600), 7 * t}) {
      expected.push_back(static_cast<float>(number));
    }
    expected.append_range(Float3{0.75F, static_cast<float>(t + 2), static_cast<float>((10 * t) + 11)});
  }
  for (const char* name : {"transforms", "transforms_optimised"}) {
    std::vector<float> y(expected.size());
    launch(name, {{"x", x}, {"y", y}, {"lift_0", Float3{0, 0, 300}}, {"lift_1", Float3{0, 0, 600}}});
    EXPECT_THAT(y, is_near(expected, 1e-5F)) << name;
  }
}

TEST_P(SlangCorpus, BodiesFromHlsl) {
  if (!has_spirv_tools()) GTEST_SKIP() << "glslang, spirv-as or spirv-opt was not found";
  std::vector<float> before = random_floats(size_t{16} * 8, 6);
  std::vector<float> expected = before;
  for (size_t own = 0; own < before.size(); own += 8) {
    expected[own + 4] = before[own + 4] + (2 * before[own + 5]);
    expected[own + 5] = -before[own + 4];
    for (size_t other = 0; other < before.size(); other += 8) {
      const auto apart = [&](size_t axis) { return before[other + axis] - before[own + axis]; };
      const float cubed = std::pow(std::hypot(std::hypot(apart(0), apart(1), apart(2)), 0.5F), 3.0F);
      for (size_t axis = 0; axis < 3; ++axis) expected[own + 4 + axis] += apart(axis) * before[other + 3] / cubed / 8;
    }
  }
  for (const char* name : {"bodies", "bodies_optimised"}) {
    std::vector<float> after(before.size());
    launch(
        name,
        {{"before", before}, {"after", after}, {"swirl_0", Float2{1, 2}}, {"swirl_1", Float2{-1, 0}}, {"dt", 0.125F}},
        {2, 1, 1});
    EXPECT_THAT(after, is_near(expected, 1e-5F)) << name;
  }
}

}  // namespace
}  // namespace spate::test
