#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "numbers.hpp"
#include "spate/tests/harness/quick_compiles.hpp"

namespace spate::test {
namespace {

using enum Scalar;

struct Tiling {
  Scalar scalar;
  uint32_t m;
  uint32_t n;
  uint32_t k;
  uint32_t invocations;
  uint32_t stages = 2;
  bool a_transposed = false;
  bool b_transposed = false;

  std::string definitions() const {
    return fmt::format("E={} M={} N={} K={} W={} STAGES={} TA={} TB={}", name_of(scalar), m, n, k, invocations, stages,
                       a_transposed, b_transposed);
  }
};

class Tiles : public MatrixUnitsTest {
 protected:
  using Check = std::function<void(const Tiling&, const Kernel&)>;

  static void for_each(const std::string& name, size_t few, const std::vector<Tiling>& tilings, const Check& check) {
    for (const Tiling& tiling : affordable(tilings, few)) {
      SCOPED_TRACE(tiling.definitions());
      const Kernel compiled = kernel("tiles.splash", name, tiling.definitions());
      at_each_level([&] { check(tiling, compiled); });
    }
  }

  /// A CPU would take minutes over the large ones.
  static std::vector<Tiling> with_large(std::vector<Tiling> tilings, const std::vector<Tiling>& large) {
    if (device().info().kind != DeviceKind::Cpu) tilings.append_range(large);
    return tilings;
  }

  /// Runs a kernel that takes two input tiles, and puts each result at the corner of a square layer.
  static void expect_layers(const Tiling& tiling, const Kernel& compiled, const Table& a, const Table& b,
                            std::vector<Argument> arguments, const std::vector<Table>& results) {
    const uint32_t side = std::max({tiling.m, tiling.n, tiling.k});
    Numbers inputs = a.numbers;
    inputs.append_range(b.numbers);
    const DeviceNumbers x(device(), tiling.scalar, inputs);
    const DeviceNumbers y(device(), F32, Numbers(results.size() * side * side, kUntouched));
    arguments.append_range(std::array<Argument, 2>{{{"x", x.view()}, {"y", y.view()}}});
    run(compiled, arguments, Groups{1, 1, 1});
    const Numbers actual = y.read();
    for (size_t layer = 0; layer < results.size(); ++layer) {
      SCOPED_TRACE(fmt::format("layer {}", layer));
      Numbers expected = results[layer].with_stride(side);
      expected.resize(size_t{side} * side, kUntouched);
      const auto found = std::span(actual).subspan(layer * expected.size(), expected.size());
      expect_numbers({found.begin(), found.end()}, expected);
    }
  }
};
SPATE_ON_EVERY_BACKEND(Tiles);

Table reduce_rows(const Table& table, double (*combine)(double, double)) {
  return {table.rows, 1, [&](uint32_t row, uint32_t) {
            const auto numbers = std::span(table.numbers).subspan(size_t{row} * table.columns, table.columns);
            return std::accumulate(numbers.begin() + 1, numbers.end(), numbers[0], combine);
          }};
}
double add(double a, double b) { return a + b; }
double larger(double a, double b) { return std::max(a, b); }
double smaller(double a, double b) { return std::min(a, b); }

/// A tile's journey between two buffers that have one view. Sizes and positions are (layer, row, column).
struct Move {
  std::array<uint32_t, 3> size;
  std::array<uint32_t, 2> strides;
  std::array<int32_t, 3> from;
  std::array<int32_t, 3> to;
  size_t skew = 0;

  /// To the view's last element, so that an access past it leaves the buffer.
  size_t elements() const {
    return ((size[0] - 1) * strides[0]) + ((std::max(size[1], 1U) - 1) * strides[1]) + size[2];
  }

  std::optional<size_t> index(const std::array<int32_t, 3>& corner, uint32_t down, uint32_t across) const {
    const std::array at{static_cast<uint32_t>(corner[0]), corner[1] + down, corner[2] + across};
    if (at[0] >= size[0] || at[1] >= size[1] || at[2] >= size[2]) return std::nullopt;
    return (at[0] * strides[0]) + (at[1] * strides[1]) + at[2];
  }
};

TEST_P(Tiles, LoadZerosAndStoreNothingOutsideTheView) {
  const std::vector<Move> moves{
      {{2, 40, 48}, {2240, 56}, {1, 8, 8}, {0, 16, 16}},     // Aligned, and inside.
      {{2, 40, 45}, {2240, 56}, {1, 32, 32}, {1, 0, 0}},     // The load overhangs, and ends within 16 bytes.
      {{2, 40, 45}, {2240, 56}, {0, 0, 0}, {1, 37, 40}},     // So does the store.
      {{2, 40, 48}, {2240, 56}, {0, -3, -8}, {1, -2, -8}},   // Both start before the view.
      {{2, 40, 48}, {2240, 56}, {0, 1, -3}, {1, 2, 5}},      // Odd columns.
      {{3, 19, 21}, {443, 23}, {2, 8, 8}, {1, 3, 0}},        // Odd strides.
      {{2, 40, 48}, {2241, 56}, {1, 8, 8}, {1, 16, 16}},     // Only that of the layers is odd.
      {{2, 40, 48}, {2240, 56}, {1, 8, 8}, {0, 16, 16}, 1},  // The buffers are off 16 bytes.
      {{2, 40, 48}, {2240, 56}, {2, 0, 0}, {0, 0, 0}},       // From a layer that isn't there,
      {{2, 40, 48}, {2240, 56}, {0, 0, 0}, {-1, 0, 0}},      // and to one.
      {{1, 0, 8}, {0, 8}, {0, 0, 0}, {0, 0, 0}},             // No rows.
  };
  const std::vector<Tiling> tilings{
      {F16, 16, 32, 1, 64}, {BF16, 16, 16, 1, 32}, {F32, 8, 16, 1, 128}, {I32, 7, 9, 1, 24}};
  for_each("copy", 2, tilings, [&](const Tiling& t, const Kernel& copy) {
    for (const Move& move : moves) {
      SCOPED_TRACE(fmt::format("move {}", &move - moves.data()));
      const Numbers source = whole_numbers(move.elements(), 1, 1, 90);
      Numbers expected(source.size(), kUntouched);
      const DeviceNumbers x(device(), t.scalar, source, move.skew);
      const DeviceNumbers y(device(), t.scalar, expected, move.skew);
      run(copy,
          {{"x", x.view()},
           {"y", y.view()},
           {"size", move.size},
           {"strides", move.strides},
           {"from", move.from},
           {"to", move.to}},
          Groups{1, 1, 1});
      for (uint32_t i = 0; i < t.m * t.n; ++i) {
        const auto from = move.index(move.from, i / t.n, i % t.n);
        if (const auto to = move.index(move.to, i / t.n, i % t.n)) expected[*to] = from ? source[*from] : 0;
      }
      expect_numbers(y.read(), expected);
    }
  });
}

TEST_P(Tiles, WorkOnEachElement) {
  const auto tilings =
      with_large({{F16, 16, 16, 1, 64}, {F32, 7, 9, 1, 24}, {BF16, 3, 32, 1, 32}}, {{F16, 64, 64, 1, 128}});
  for_each("elements", 2, tilings, [](const Tiling& t, const Kernel& compiled) {
    const Table a = Table::random(t.m, t.n, 1);
    const Table b = Table::random(t.m, t.n, 2);
    const Numbers bias = whole_numbers(t.n, 3);
    const DeviceNumbers biases(device(), F32, bias);
    constexpr double kScale = 1.5;
    const auto each = [&](const std::function<double(double, double)>& f) {
      return Table(t.m, t.n, [&](uint32_t r, uint32_t c) { return f(a[r, c], b[r, c]); });
    };
    const Table mapped(t.m, t.n, [&](uint32_t r, uint32_t c) {
      return c > r + 2 ? -1 : (a[r, c] * std::array{kScale, 2.0, 5.0}.at(r % 3)) + b[r, c] + bias[c] + kScale;
    });
    expect_layers(t, compiled, a, b, {{"bias", biases.view()}, {"scale", float{kScale}}},
                  {each([](double, double) { return 3; }), each([](double, double) { return kScale; }),
                   each([](double, double) { return 0; }), each([](double u, double v) { return (u * v) - u + 2; }),
                   each([](double u, double v) { return (kScale * u / 4) + v; }),
                   each([](double u, double v) { return std::max(u, std::abs(v)); }), a.transposed(),
                   each([](double u, double) { return std::trunc(u * 0.75); }), mapped,
                   Table(t.n, t.m, [](uint32_t r, uint32_t c) { return (r * 256) + c; })});
  });
}

TEST_P(Tiles, ReduceRowsAndSpreadColumns) {
  const auto tilings = with_large(
      {{F16, 8, 16, 1, 64}, {F32, 7, 9, 1, 24}, {F16, 16, 32, 1, 64}, {I32, 2, 40, 1, 32}, {BF16, 33, 3, 1, 8}},
      {{F16, 64, 128, 1, 128}});
  for_each("reductions", 2, tilings, [](const Tiling& t, const Kernel& compiled) {
    const Table a = Table::random(t.m, t.n, 1);
    const Table b = Table::random(t.m, t.n, 2);
    const Table most = reduce_rows(a, larger);
    const Table least_of_b = reduce_rows(b, smaller);
    const auto shifted = [&](double by) {
      return Table(t.m, t.n, [&](uint32_t r, uint32_t c) { return a[r, c] + by; });
    };
    expect_layers(
        t, compiled, a, b, {},
        {reduce_rows(a, add), reduce_rows(shifted(-5), larger), reduce_rows(shifted(5), smaller),
         reduce_rows(a.transposed(), add),
         Table(t.m, t.n, [&](uint32_t r, uint32_t c) { return a[r, c] - (most[r, 0] * least_of_b[r, 0]); }),
         most.transposed(), Table(t.m, t.n, [&](uint32_t r, uint32_t c) { return a[r, t.n - 1] * a[r, c]; })});
  });
}

/// One element's way through the loop of `control`: its older and its newer value.
std::pair<double, double> after_turns(uint32_t turns, double a, double b) {
  std::pair<double, double> state{a, 0};
  for (uint32_t turn = 0; turn < std::min(turns, 5U); ++turn) {
    const auto [older, newer] = state;
    if (turn != 1) state = {newer, older + (turn == 2 ? newer + 1 : std::max(newer, turn % 2 == 0 ? a : b))};
  }
  return state;
}

TEST_P(Tiles, LiveInVariablesLoopsParametersAndResults) {
  for_each("control", 1, {{F16, 16, 16, 1, 64}, {F32, 5, 11, 1, 16}}, [](const Tiling& t, const Kernel& compiled) {
    const Table a = Table::random(t.m, t.n, 1);
    const Table b = Table::random(t.m, t.n, 2);
    for (const uint32_t turns : {0U, 2U, 9U}) {
      SCOPED_TRACE(fmt::format("{} turns", turns));
      const auto each = [&](const std::function<double(double, double)>& f) {
        return Table(t.m, t.n,
                     [&](uint32_t r, uint32_t c) { return std::apply(f, after_turns(turns, a[r, c], b[r, c])); });
      };
      expect_layers(t, compiled, a, b, {{"turns", turns}},
                    {each([&](double older, double) { return turns > 0 ? older + 1 : older; }),
                     each([&](double, double newer) { return turns > 2 ? newer * t.invocations : 7; }),
                     each([&](double older, double) { return turns > 0 ? older : kUntouched; })});
    }
  });
}

TEST_P(Tiles, MultiplyWhatTheyHaveComputed) {
  const auto tilings = with_large({{F16, 8, 8, 8, 32}, {F32, 5, 7, 3, 16}, {F16, 16, 16, 16, 32}},
                                  {{F16, 64, 64, 64, 128}, {BF16, 128, 32, 64, 256}});
  for_each("chained", 2, tilings, [](const Tiling& t, const Kernel& compiled) {
    const Table a = Table::random(t.m, t.n, 1);
    const Table other = Table::random(t.m, t.n, 2);
    const Table b = Table::random(t.n, t.k, 3);
    const auto changed = [](const Table& from, const std::function<double(double, uint32_t, uint32_t)>& f) {
      return Table(from.rows, from.columns, [&](uint32_t r, uint32_t c) { return f(from[r, c], r, c); });
    };
    const auto plus = [&](const Table& from, const Table& more) {
      return changed(from, [&](double v, uint32_t r, uint32_t c) { return v + more[r, c]; });
    };
    const Table first = changed(a.times(b), [](double v, uint32_t, uint32_t) { return v + 2; });
    const Table most = reduce_rows(first, larger);
    const Table small = changed(first, [](double v, uint32_t, uint32_t) { return std::clamp(v, -3.0, 3.0); });
    const Table raised = changed(other, [](double v, uint32_t, uint32_t) { return v + 1; });
    const DeviceNumbers w(device(), t.scalar, b.numbers);
    expect_layers(
        t, compiled, a, other, {{"w", w.view()}},
        {first, changed(first, [&](double v, uint32_t r, uint32_t) { return v - most[r, 0]; }),
         plus(small.times(b.transposed()), a), plus(raised.transposed().times(small), b), first.transposed()});
    expect_numbers(w.read(), Numbers(b.numbers.size(), 1));
  });
}

TEST_P(Tiles, KeepTheirMeaningBesideProducts) {
  const auto tilings = with_large({{F16, 8, 8, 8, 32}}, {{F16, 32, 16, 16, 128}, {BF16, 64, 32, 32, 256}});
  for_each("beside_products", 1, tilings, [](const Tiling& t, const Kernel& compiled) {
    const Table a = Table::random(t.m, t.n, 1);
    const Table b = Table::random(t.m, t.n, 2);
    const Table first = a.times(b.transposed());
    const Table small(t.m, t.m, [&](uint32_t r, uint32_t c) { return std::clamp(first[r, c], -3.0, 3.0); });
    const Table square = small.times(small.transposed());
    const auto shifted = [&](uint32_t r, uint32_t c) { return r - 1 < t.m - 2 && c >= 3 ? a[r - 1, c - 3] : 0; };
    expect_layers(t, compiled, a, b, {},
                  {Table(t.m, t.m, [&](uint32_t r, uint32_t c) { return square[r, c] + first[r, c]; }), a.transposed(),
                   Table(t.m, t.n, [&](uint32_t r, uint32_t c) { return a[r, c] * a[r, 3]; }), reduce_rows(a, smaller),
                   Table(t.m, t.m, [&](uint32_t r, uint32_t c) { return rounded(t.scalar, {first[r, c] * 67})[0]; }),
                   Table(t.m, t.n, shifted)});
  });
}

TEST_P(Tiles, MultiplyMatricesOfAnySize) {
  const auto tilings = with_large({{F16, 16, 16, 16, 32, 2, false, true},
                                   {BF16, 7, 9, 5, 24},
                                   {BF16, 32, 32, 16, 64, 1},
                                   {F32, 16, 8, 4, 32, 3, true}},
                                  {{F16, 128, 256, 64, 256, 4, false, true},
                                   {F16, 128, 128, 32, 256, 3},
                                   {BF16, 64, 64, 64, 128, 2, true, false},
                                   {F16, 64, 128, 16, 128, 3, true, true},
                                   {F32, 64, 64, 16, 256}});
  for_each("matmul", 2, tilings, [](const Tiling& t, const Kernel& matmul) {
    // m, n, k; what the strides are a multiple of; and how far off 16 bytes the buffers start.
    const std::vector<std::array<uint32_t, 5>> shapes{{t.m, t.n, t.k, 8, 0},
                                                      {t.m + 3, t.n + 5, (t.k * (t.stages + 2)) + 3, 8, 0},
                                                      {t.m + 1, 3, (t.k * 2) + 1, 1, 0},
                                                      {1, t.n + 8, t.k * 2, 8, 1},
                                                      {2, 8, 0, 8, 0}};
    for (const auto& [m, n, k, step, skew] : shapes) {
      SCOPED_TRACE(fmt::format("m={} n={} k={}", m, n, k));
      const Table a = Table::random(m, k, 1);
      const Table b = Table::random(k, n, 2);
      const Numbers bias = whole_numbers(n, 3);
      const Table product = a.times(b);
      const std::array tables{t.a_transposed ? a.transposed() : a, t.b_transposed ? b.transposed() : b,
                              Table(m, n, [&](uint32_t r, uint32_t c) { return product[r, c] + bias[c]; })};
      std::array<uint32_t, 3> strides{};
      for (size_t i = 0; i < strides.size(); ++i) strides.at(i) = (tables.at(i).columns + step - 1) / step * step;
      const auto factor = [&](size_t i) {
        Numbers numbers = tables.at(i).with_stride(strides.at(i));
        if (numbers.empty()) numbers.assign(8, kUntouched);
        return DeviceNumbers(device(), t.scalar, numbers, skew);
      };
      const DeviceNumbers c(device(), t.scalar, Numbers(size_t{m} * strides[2], kUntouched), skew);
      run(matmul, {{"a", factor(0).view()},
                   {"b", factor(1).view()},
                   {"c", c.view()},
                   {"bias", DeviceNumbers(device(), F32, bias).view()},
                   {"m", m},
                   {"n", n},
                   {"k", k},
                   {"strides", strides}});
      expect_numbers(c.read(), rounded(t.scalar, tables[2].with_stride(strides[2])));
    }
  });
}

/// Each row is a token, with its heads side by side.
Table causal_attention(const Table& q, const Table& k, const Table& v, uint32_t width, double scale) {
  Table result = v;
  for (uint32_t row = 0; row < q.rows; ++row) {
    for (uint32_t head = 0; head < q.columns; head += width) {
      Numbers weights(row + 1);
      for (uint32_t key = 0; key <= row; ++key) {
        for (uint32_t i = head; i < head + width; ++i) weights[key] += q[row, i] * k[key, i];
        weights[key] = std::exp2(weights[key] * scale);
      }
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (uint32_t i = head; i < head + width; ++i) {
        double sum = 0;
        for (uint32_t key = 0; key <= row; ++key) sum += weights[key] * v[key, i];
        result.numbers[(size_t{row} * q.columns) + i] = sum / total;
      }
    }
  }
  return result;
}

TEST_P(Tiles, AttendInOnePass) {
  const auto tilings = with_large({{F16, 8, 8, 8, 32}, {F32, 6, 10, 5, 16}, {F16, 16, 16, 16, 32}},
                                  {{F16, 128, 128, 128, 256}, {BF16, 64, 32, 64, 128, 3}});
  for_each("attention", 1, tilings, [](const Tiling& t, const Kernel& attention) {
    constexpr uint32_t kHeads = 2;
    constexpr float kScale = 0.03125F;
    const uint32_t tokens = (2 * t.m) + 5;
    const Table q = Table::random(tokens, kHeads * t.k, 1);
    const Table k = Table::random(tokens, kHeads * t.k, 2);
    const Table v = Table::random(tokens, kHeads * t.k, 3);
    const auto input = [&](const Table& table) { return DeviceNumbers(device(), t.scalar, table.numbers).view(); };
    const DeviceNumbers y(device(), F32, Numbers(q.numbers.size(), kUntouched));
    run(attention, {{"q", input(q)},
                    {"k", input(k)},
                    {"v", input(v)},
                    {"y", y.view()},
                    {"tokens", tokens},
                    {"heads", kHeads},
                    {"scale", kScale}});
    // Each weight is rounded to the type, and no value is above 4.
    const int bits = t.scalar == BF16 ? 8 : 11;
    expect_numbers(y.read(), causal_attention(q, k, v, t.k, kScale).numbers,
                   t.scalar == F32 ? 1e-5 : std::ldexp(4, -bits));
  });
}

}  // namespace
}  // namespace spate::test
