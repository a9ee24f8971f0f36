#include "spate/compiler/passes/pin_semantics.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "one_operation.hpp"
#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/share_transcendentals.hpp"
#include "spate/compiler/passes/value_range.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test {
namespace {

using namespace ir;
using enum Scalar;
using Values = std::vector<ValueId>;

constexpr std::array kTargets{Target::Spirv, Target::Wgsl, Target::Cuda};

void expect_pinned(const Operation& operation, FloatMode mode, const Comparison& comparison) {
  SCOPED_TRACE(std::string(name_of(*comparison.target)) + ", " + std::string(name_of(mode)));
  Module module = operation.kernel(mode);
  passes::expand_builtins(module, {});
  passes::pin_semantics(module, *comparison.target);
  expect_evaluates(module, operation, comparison);
}

void expect_pin_snapshot(const std::string& name, Target target, const Module& module) {
  expect_pass_snapshot(name, module, [&](Module& m) { passes::pin_semantics(m, target); });
}

void expect_untouched(Module module, Target target, const passes::PinOptions& options = {}) {
  const std::string before = print(module);
  passes::pin_semantics(module, target, options);
  EXPECT_EQ(print(module), before) << name_of(target);
}

TEST(GuardDivision, IsTotalInEveryMode) {
  for (const Target target : kTargets) {
    for (const ValueType type : {ValueType{I32}, {U32, 2}, {I64, 3}, {U64}}) {
      expect_pinned({Op::Divide, type}, FloatMode::Default, {.target = target});
      expect_pinned({Op::Remainder, type}, FloatMode::Fast, {.target = target});
    }
  }
  expect_pin_snapshot("guard_division", Target::Spirv, Operation{Op::Remainder, {I32}}.kernel());
}

TEST(GuardShifts, CountsWrap) {
  for (const ValueType type : {ValueType{I32}, {U32, 4}, {I64}, {U64, 2}}) {
    for (const Op op : {Op::ShiftLeft, Op::ShiftRight}) {
      expect_pinned({op, type}, FloatMode::Default, {.target = Target::Cuda});
    }
  }
  expect_pin_snapshot("guard_shifts", Target::Cuda, Operation{Op::ShiftLeft, {U64, 2}}.kernel());
}

TEST(SaturateConversions, FromEveryFloatToEveryInteger) {
  for (const Target target : kTargets) {
    for (const Scalar to : {I32, U32, I64, U64, U8, U16}) {
      expect_pinned({Op::Convert, {F32}, {to}}, FloatMode::Default, {.target = target});
      expect_pinned({Op::Convert, {F16, 2}, {to, 2}}, FloatMode::Default, {.target = target});
    }
  }
  expect_pin_snapshot("saturate_conversions", Target::Spirv, Operation{Op::Convert, {F32}, {I32}}.kernel());
}

TEST(GuardMinMax, SkipsNan) {
  for (const Op op : {Op::Min, Op::Max, Op::Clamp}) {
    expect_pinned({op, {F32, 2}}, FloatMode::Default, {.target = Target::Wgsl});
    expect_pinned({op, {F16}}, FloatMode::Default, {.target = Target::Wgsl});
  }
  expect_pin_snapshot("guard_min_max", Target::Wgsl, Operation{Op::Max, {F32}}.kernel());
}

TEST(RoundHalves, ToNearestEvenOnADriverThatTruncates) {
  const Comparison many{.target = Target::Wgsl, .random_rows = 3000};
  for (const Scalar from : {F32, I32, U64}) expect_pinned({Op::Convert, {from, 2}, {F16, 2}}, FloatMode::Default, many);
  const auto pack = [](Builder& b, const Values& x) { return b.op(Op::PackHalf2, x); };
  Module module = kernel_of({{F32, 2}}, pack);
  expect_pin_snapshot("round_halves", Target::Spirv, module);
  passes::pin_semantics(module, Target::Spirv);
  const Literal ties{.scalar = F32, .count = 2, .bits = {bits_from(F32, 2051), bits_from(F32, 0x3p-25)}};
  EXPECT_EQ(run_kernel(module, {ties}, Target::Spirv).bits[0], 0x0002'6802);
}

TEST(RoundCorrectly, ExactModeGivesTheDefinitionsBits) {
  for (const Target target : kTargets) {
    for (const ValueType type : {ValueType{F32}, {F16, 3}}) {
      for (const Operation& operation : operations_on(type)) {
        constexpr std::array kOps{Op::Add, Op::Multiply, Op::Divide,      Op::Remainder, Op::Sqrt, Op::Fma,
                                  Op::Dot, Op::Min,      Op::InverseSqrt, Op::Max,       Op::Mod};
        if (!std::ranges::contains(kOps, operation.op)) continue;
        expect_pinned(operation, FloatMode::Exact,
                      {.target = target, .random_rows = target == Target::Spirv ? 3000U : 0});
      }
    }
  }
  expect_pin_snapshot("round_correctly", Target::Spirv, Operation{Op::Sqrt, {F32}}.kernel(FloatMode::Exact));
}

TEST(RoundCorrectly, RemaindersAreExactByDefault) {
  expect_pinned({Op::Remainder, {F32, 2}}, FloatMode::Default, {.target = Target::Spirv});
  expect_pinned({Op::Mod, {F32}}, FloatMode::Default, {.target = Target::Wgsl});
}

TEST(RoundCorrectly, TrustsAFusedFmaWhenTold) {
  expect_untouched(Operation{Op::Fma, {F32}}.kernel(FloatMode::Exact), Target::Spirv, {.fma_is_fused = true});
}

TEST(HideFromDriver, ExactResultsAndConstantZeros) {
  const auto formula = [](Builder& b, const Values& x) {
    return b.op(Op::Add, {b.op(Op::Divide, {x[0], b.f32(4)}), b.f32(0)});
  };
  expect_pin_snapshot("hide_from_driver", Target::Wgsl, kernel_of({{F32}}, formula, FloatMode::Exact));
}

TEST(KeepFloatOrder, LeavesMultiplyAddsFreeToFuse) {
  const auto formula = [](Builder& b, const Values& x) {
    const ValueId fusable = b.op(Op::Add, {b.op(Op::Multiply, {x[0], x[1]}), x[2]});
    const ValueId cancelling = b.op(Op::Subtract, {b.op(Op::Add, {x[0], x[1]}), x[0]});
    return b.op(Op::Multiply, {fusable, cancelling});
  };
  const Module module = kernel_of({{F32}, {F32}, {F32}}, formula);
  expect_pin_snapshot("keep_float_order_spirv", Target::Spirv, module);
  expect_pin_snapshot("keep_float_order_wgsl", Target::Wgsl, module);
  expect_untouched(module, Target::Cuda);
}

TEST(MultiplySmallPowers, Cube) {
  const auto cube = [](Builder& b, const Values& x) { return b.op(Op::Pow, {x[0], b.f32(3)}); };
  expect_pin_snapshot("multiply_small_powers", Target::Cuda, kernel_of({{F32}}, cube));
}

TEST(ReplaceShaderFunctions, HoldWhereDriversDoNot) {
  for (const Op op : {Op::Tanh, Op::Sin, Op::Cos}) {
    expect_pinned({op, {F32, 2}}, FloatMode::Default, {.target = Target::Spirv, .ulps = 3});
    expect_pinned({op, {F16}}, FloatMode::Default, {.target = Target::Wgsl, .ulps = 1});
  }
  // As exp2(y · log2 x), its error grows with the result's exponent, up to 128.
  expect_pinned({Op::Pow, {F32}}, FloatMode::Default, {.target = Target::Wgsl, .ulps = 200});
  expect_pin_snapshot("replace_shader_functions", Target::Spirv, Operation{Op::Tanh, {F32, 2}}.kernel());
}

TEST(ShareTranscendentals, AreWithinAFewPlacesOfLibm) {
  for (const Operation& operation : operations_on({F32})) {
    if (!info(operation.op).is(kApproximate)) continue;
    Module module = operation.kernel(FloatMode::Exact);
    passes::share_transcendentals(module);
    // tan is the quotient of two such results.
    expect_evaluates(module, operation, {.random_rows = 3000, .ulps = operation.op == Op::Tan ? 5.0 : 3.0});
  }
}

TEST(ShareTranscendentals, RefusesSumsInTheDevicesOrder) {
  const SourceFile file("sum.splash", "let total = subgroup_add(x)\n");
  const auto sum = [&](Builder& b, const Values& x) {
    b.span = {.file = &file, .line = 1, .column = 13, .length = 12};
    return b.op(Op::SubgroupAdd, x);
  };
  Module floats = kernel_of({{F32}}, sum, FloatMode::Exact);
  EXPECT_THAT([&] { passes::share_transcendentals(floats); },
              testing::Throws<SourceError>(
                  testing::ResultOf([](const SourceError& error) { return render(error.diagnostic()); },
                                    testing::HasSubstr("sum.splash:1:13: error: `subgroup_add`"))));
  expect_untouched(kernel_of({{U32}}, sum, FloatMode::Exact), Target::Cuda);
  expect_untouched(kernel_of({{F32}}, sum), Target::Cuda);
}

TEST(PinSemantics, AddsNothingWhereTheTargetAgreesOrTheModeIsFast) {
  for (const Operation& operation : {Operation{Op::Convert, {F32}, {I32}},
                                     {Op::Convert, {F32}, {F16}},
                                     {Op::Tanh, {F32}},
                                     {Op::Sin, {F32}},
                                     {Op::Pow, {F32}},
                                     {Op::Max, {F32}},
                                     {Op::Remainder, {F32}}}) {
    expect_untouched(operation.kernel(), Target::Cuda);
    for (const Target target : kTargets) expect_untouched(operation.kernel(FloatMode::Fast), target);
  }
  expect_untouched(Operation{Op::Divide, {I32}}.kernel(), Target::Wgsl);
  expect_untouched(Operation{Op::Max, {F32}}.kernel(), Target::Spirv);
  for (const Target target : kTargets) expect_untouched(Operation{Op::UnpackHalf2, {U32}}.kernel(), target);
}

TEST(PinSemantics, DropsGuardsThatAreIdle) {
  const auto formula = [](Builder& b, const Values& x) {
    const ValueId nibble = b.op(Op::Multiply, {b.op(Op::And, {x[0], b.u32(7)}), b.u32(4)});
    const ValueId shifted = b.op(Op::ShiftRight, {b.op(Op::Divide, {x[0], b.u32(768)}), nibble});
    const ValueId lane = b.op(Op::Remainder, {shifted, b.op(Op::SubgroupSize)});
    return b.op(Op::Remainder, {b.convert(I32, lane), b.i32(3)});
  };
  for (const Target target : kTargets) expect_untouched(kernel_of({{U32}}, formula), target);

  const auto quantise = [](Builder& b, const Values& x) {
    const ValueId bounded = b.op(Op::Min, {b.op(Op::Max, {x[0], b.f32(-127)}), b.f32(127)});
    return b.convert(I32, b.op(Op::Round, {bounded}));
  };
  Module module = kernel_of({{F32}}, quantise);
  passes::pin_semantics(module, Target::Spirv);
  EXPECT_THAT(print(module), testing::Not(testing::HasSubstr("select")));
}

/// Narrows two operands in each of several ways, and checks the range of every operation on them.
TEST(ValueRange, HoldsEveryResult) {
  for (const Scalar scalar : {U32, I32, I64, F32, F16}) {
    for (const Operation& operation : operations_on({scalar})) {
      const std::vector<ValueType> types = operation.operand_types();
      if (types.size() > 2 || types[0].count > 1 || info(operation.op).is(kApproximate)) continue;
      for (const auto& [low, high] : {std::pair{0.0, 7.0}, {-3.0, 40.0}, {2.0, 60000.0}}) {
        passes::Range range;
        const Module module = kernel_of(types, [&](Builder& b, Values x) {
          for (ValueId& operand : x) {
            const TypeId type = b.module[operand].type;
            operand = b.op(Op::Min, {b.op(Op::Max, {operand, b.number(type, low)}), b.number(type, high)});
          }
          const ValueId result = b.op(operation.op, x);
          range = passes::range_of(b.module, result);
          return result;
        });
        for (const double a : {low, high, 1.0}) {
          for (const double c : {low, high, 1.0}) {
            std::vector<Literal> operands{{.scalar = types[0].scalar, .bits = {bits_from(types[0].scalar, a)}}};
            if (types.size() == 2)
              operands.push_back({.scalar = types[1].scalar, .bits = {bits_from(types[1].scalar, c)}});
            const double result = number_from(operation.result.scalar, run_kernel(module, operands).bits[0]);
            EXPECT_TRUE(std::isnan(result) ? range.nan : range.holds(result))
                << operation.name() << " on " << a << " and " << c << " gives " << result;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace spate::test
