// The examples of docs/semantics.md and their kin, with every expected value written out.

#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "sweep.hpp"

namespace spate::test {
namespace {

using enum Scalar;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Rule {
  std::string text;
  Scalar operands;
  std::array<double, 3> values;
  double expected;
  Scalar result = operands;
  double within = 0;
};

const std::vector<Rule> kIntegerRules{
    {"a + b", I32, {2147483647, 1}, -2147483648.0},
    {"a + b > a", I32, {2147483647, 1}, 0, U32},
    {"a * b", I32, {65536, 32768}, -2147483648.0},
    {"abs(a) < 0", I32, {-2147483648.0}, 1, U32},
    {"a - b", U32, {0, 1}, 4294967295},
    {"a + b", I64, {0x1p62, 0x1p62}, -0x1p63},
    {"a % b", I32, {-1, 768}, -1},
    {"a % b", I32, {7, -3}, 1},
    {"a % b", I64, {-1, 768}, -1},
    {"a / b", I32, {7, 0}, 7},
    {"a / b", U32, {7, 0}, 7},
    {"a % b", I32, {7, 0}, 0},
    {"a % b", U32, {7, 0}, 0},
    {"a / b", I32, {-2147483648.0, -1}, -2147483648.0},
    {"a % b", I32, {-2147483648.0, -1}, 0},
    {"a / b", U64, {0x1p40, 0}, 0x1p40},
    {"a << b", U32, {1, 33}, 2},
    {"a >> $u32(b)", I32, {-8, 34}, -2},
    {"a << $u32(b)", U64, {1, 97}, 0x1p33},
};

const std::vector<Rule> kFloatRules{
    {"a % b", F32, {-5.5, 2}, -1.5},
    {"a % b", F32, {41, 41}, 0},
    {"mod(a, b)", F32, {-5.5, 2}, 0.5},
    {"$i32(a)", F32, {1e20}, 2147483647, I32},
    {"$i32(a)", F32, {-1e20}, -2147483648.0, I32},
    {"$i32(a)", F32, {-2.9}, -2, I32},
    {"$i32(a)", F32, {kNan}, 0, I32},
    {"$u32(a)", F32, {-1}, 0, U32},
    {"$u32(a)", F32, {1e20}, 4294967295, U32},
    {"$i64(a)", F32, {kNan}, 0, I64},
    {"round(a)", F32, {2.5}, 2},
    {"round(a)", F32, {-3.5}, -4},
    {"$f16(a)", F32, {2051}, 2052, F16},
    {"$f32($f16(a))", F32, {2049}, 2048},
    {"$f32($bf16(a))", F32, {259}, 260},
    {"unpack_half2(u32(dot(a, $u32(1)) != 0)).x", U32, {1}, 0x1p-24, F32},
    {"tanh(a)", F32, {100}, 1},
    {"tanh(a)", F32, {-kInf}, -1},
    {"tanh(a)", F16, {100}, 1},
    {"pow(a, b)", F32, {-2, 3}, -8},
    {"pow(a, b)", F32, {0, 0}, 1},
    {"pow(a, b)", F32, {-3, 5}, -243, F32, 0x1p-14},
    {"pow(a, b)", F32, {-2, 0.5}, kNan},
    {"max(a, b)", F32, {kNan, 1}, 1},
    {"min(a, b)", F32, {1, kNan}, 1},
    {"a != b", F32, {kNan, kNan}, 1, U32},
    {"a != a", F32, {kNan}, 1, U32},
    {"exp(a)", F32, {-kInf}, 0},
    {"a + b", F32, {kInf, 1}, kInf},
    {"a * b", F32, {kInf, 0}, kNan},
    {"a / b", F32, {-1, 0}, -kInf},
    {"a / b", F32, {0, 0}, kNan},
    {"a / b", F16, {1, 0}, kInf},
    {"max(a, b)", F32, {-kInf, -3}, -3},
    {"exp(a - b)", F32, {-kInf, 2}, 0},
    {"sin(a)", F32, {10000}, -0.305614, F32, 1e-6},
    {"cos(a)", F32, {0x1p40}, -0.914004, F32, 1e-6},
};

const std::vector<Rule> kOrderRules{
    {"(a + b) - a", F32, {1e8, 1}, 0},
    {"(a + b) + -1e8", F32, {1, 1e8}, 0},
    {"(a - b) + b", F32, {1, 1e8}, 0},
    {"(a * b + 1.0) - a * b", F32, {1e4, 1e4}, 0},
    {"(a * b) * 1e-30", F32, {1e30, 1e30}, kInf},
    {"(a + b) - a", F16, {4096, 1}, 0},
};

const std::vector<Rule> kExactRules{
    {"a * a - b", F32, {1 + 0x1p-12, 1 + 0x1p-11}, 0},
    {"fma(a, a, -b)", F32, {1 + 0x1p-12, 1 + 0x1p-11}, 0x1p-24},
    {"dot(vec3f(dot(a, $f32(1)), 1.0, -dot(a, $f32(1))), vec3f(dot(b, $f32(1))))", F32, {1e8, 1}, 0},
    {"a / b", F32, {41, 41}, 1},
    {"a * a - b", F16, {1 + 0x1p-6, 1 + 0x1p-5}, 0},
};

/// Each rule with its operands from a buffer, as constants, and one of each.
class RuleSweep {
 public:
  RuleSweep(std::initializer_list<std::vector<Rule>> tables, SweepShape shape)
      : width_(shape.width), sweep_(gather(tables), shape) {}

  void expect(Device& device) const {
    sweep_.expect(device, rows_, [&](size_t e, size_t row, uint64_t actual) -> std::optional<std::string> {
      const auto& [rule, number] = owners_[e];
      const double value = number_from(rule.result, actual);
      const bool right = value == rule.expected || std::fabs(value - rule.expected) <= rule.within ||
                         (std::isnan(value) && std::isnan(rule.expected));
      if (row / width_ != number || right) return std::nullopt;
      return describe(rule.result, bits_from(rule.result, rule.expected));
    });
  }

 private:
  std::vector<Expression> gather(std::initializer_list<std::vector<Rule>> tables) {
    std::vector<Expression> expressions;
    for (const std::vector<Rule>& table : tables) {
      for (const Rule& rule : table) {
        const uint64_t a = bits_from(rule.operands, rule.values[0]);
        const uint64_t b = bits_from(rule.operands, rule.values[1]);
        using Constants = decltype(Expression::constants);
        std::vector ways{Constants{}, Constants{a, b}};
        if (rule.text.contains(" b") || rule.text.contains("(b")) ways.insert(ways.end(), {{a}, {std::nullopt, b}});
        for (const Constants& constants : ways) {
          expressions.push_back({rule.text, rule.operands, rule.result, constants});
          owners_.emplace_back(rule, rows_.size() / width_);
        }
        rows_.insert(rows_.end(), width_, {a, b, 0});
      }
    }
    return expressions;
  }

  uint32_t width_;
  std::vector<Operands> rows_;
  std::vector<std::pair<Rule, size_t>> owners_;
  Sweep sweep_;
};

using ValueRules = BackendTest;
SPATE_ON_EVERY_BACKEND(ValueRules);

TEST_P(ValueRules, HoldForScalars) {
  static const RuleSweep kSweep({kIntegerRules, kFloatRules}, {.width = 1});
  kSweep.expect(device());
}

TEST_P(ValueRules, HoldForVectors) {
  static const RuleSweep kSweep({kIntegerRules, kFloatRules}, {.width = 2});
  kSweep.expect(device());
}

TEST_P(ValueRules, ExactModeKeepsThemAndNeitherFusesNorReorders) {
  static const RuleSweep kSweep({kIntegerRules, kFloatRules, kOrderRules, kExactRules}, {.mode = FloatMode::Exact});
  kSweep.expect(device());
}

TEST_P(ValueRules, FastModeKeepsThoseOfIntegers) {
  static const RuleSweep kSweep({kIntegerRules}, {.mode = FloatMode::Fast});
  kSweep.expect(device());
}

TEST_P(ValueRules, DefaultModeNeverReorders) {
  static const RuleSweep kSweep({kOrderRules}, {});
  kSweep.expect(device());
}

TEST_P(ValueRules, EveryHalfSurvivesUnpackingAndPacking) {
  static const Sweep kSweep({{"unpack_half2(a).x", U32, F32},
                             {"unpack_half2(a << 16).y", U32, F32},
                             {"unpack_half2(pack_half2(unpack_half2(a) * f32(b))).x", U32, F32}},
                            {});
  std::vector<Operands> rows;
  for (uint64_t half = 0; half <= UINT16_MAX; half += half < 0x800 ? 1 : 7) rows.push_back({half, 1, 0});
  kSweep.expect(device(), rows, [&](size_t, size_t row, uint64_t actual) -> std::optional<std::string> {
    const uint64_t expected = bits_from(F32, number_from(F16, rows[row][0]));
    return same_bits(F32, actual, expected) ? std::nullopt : std::optional(describe(F32, expected));
  });
}

TEST(ExactMode, RefusesSumsInTheDevicesOrder) {
  for (const std::string statement : {"self.y[0] = subgroup_add(self.y[1])", "atomic_add(self.y[0], 1.0)"}) {
    const std::string source =
        "{ sum: { precise_math: true  y: shader.buffer_rw(f32)\n  main: fn() { " + statement + " } } }";
    EXPECT_THAT([&] { compile_splash(source); },
                testing::ThrowsMessage<Error>(testing::ContainsRegex(":2:[0-9]+: error: .* on floats")));
  }
}

}  // namespace
}  // namespace spate::test
