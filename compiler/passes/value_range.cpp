#include "spate/compiler/passes/value_range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "spate/compiler/ir/evaluate.hpp"

namespace spate::passes {
namespace {

using namespace ir;

constexpr uint32_t kDeepest = 6;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMostLanes = 128;

Range range_of_type(Scalar scalar) {
  if (is_float(scalar)) return {.low = -kInfinity, .high = kInfinity, .nan = true};
  if (scalar == Scalar::Bool) return {.low = 0, .high = 1};
  return {.low = to_number(scalar, from_number(scalar, -kInfinity)),
          .high = to_number(scalar, from_number(scalar, kInfinity))};
}

Range join(const Range& a, const Range& b) {
  return {.low = std::min(a.low, b.low), .high = std::max(a.high, b.high), .nan = a.nan || b.nan};
}

Range negated(const Range& a) { return {.low = -a.high, .high = -a.low, .nan = a.nan}; }

/// min skips a NaN, and then gives the other operand whatever that is.
Range least(const Range& a, const Range& b) {
  Range result{.low = std::min(a.low, b.low), .high = std::min(a.high, b.high), .nan = a.nan && b.nan};
  if (a.nan) result.high = std::max(result.high, b.high);
  if (b.nan) result.high = std::max(result.high, a.high);
  return result;
}

bool is_bounded(const Range& a) { return std::isfinite(a.low) && std::isfinite(a.high); }

class RangeFinder {
 public:
  RangeFinder(const Module& module, ValueId id, uint32_t depth)
      : module_(module),
        value_(module[id]),
        scalar_(module[value_.type].scalar),
        any_(range_of_type(scalar_)),
        depth_(depth) {}

  Range find() const {
    if (value_.op == Op::Constant) {
      const double number = to_number(scalar_, value_.immediate);
      return std::isnan(number) ? any_ : Range{.low = number, .high = number};
    }
    if (depth_ == kDeepest) return any_;
    switch (value_.op) {
      case Op::Construct: {
        Range all = value_.operands.empty() ? Range{} : operand(0);
        for (size_t i = 1; i < value_.operands.size(); ++i) all = join(all, operand(i));
        return all;
      }
      case Op::Extract: return module_.type_of(value_.operands[0]).is_scalar_or_vector() ? operand(0) : any_;
      case Op::Select: return join(operand(1), operand(2));
      case Op::Min: return least(operand(0), operand(1));
      case Op::Max: return negated(least(negated(operand(0)), negated(operand(1))));
      case Op::Negate: return fitted(negated(operand(0)));
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply: return arithmetic();
      case Op::Convert: return converted();
      default: return is_float(scalar_) ? of_float() : of_integer();
    }
  }

 private:
  Range operand(size_t i) const { return RangeFinder(module_, value_.operands[i], depth_ + 1).find(); }

  /// From the range of the true result: an integer outside its type wraps, and a float is rounded.
  Range fitted(const Range& exact) const {
    if (!is_float(scalar_)) {
      const bool fits = exact.low >= std::max(any_.low, -0x1p53) && exact.high <= std::min(any_.high, 0x1p53);
      return fits ? exact : any_;
    }
    const auto rounded = [&](double bound) { return to_number(scalar_, from_number(scalar_, bound)); };
    // The margin covers a fused operation, and the zero a flushed one.
    const double margin = std::max(std::fabs(exact.low), std::fabs(exact.high)) * 0x1p-7;
    if (!std::isfinite(margin)) return {.low = -kInfinity, .high = kInfinity, .nan = exact.nan};
    return {.low = rounded(exact.low - margin - 0x1p-126),
            .high = rounded(exact.high + margin + 0x1p-126),
            .nan = exact.nan};
  }

  Range arithmetic() const {
    const Range a = operand(0);
    if (!is_bounded(a)) return any_;
    const Range b = value_.op == Op::Subtract ? negated(operand(1)) : operand(1);
    if (!is_bounded(b)) return any_;
    const bool nan = a.nan || b.nan;
    if (value_.op != Op::Multiply) return fitted({.low = a.low + b.low, .high = a.high + b.high, .nan = nan});
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return fitted({.low = low, .high = high, .nan = nan});
  }

  Range converted() const {
    const Scalar from = module_.type_of(value_.operands[0]).scalar;
    if (scalar_ == Scalar::Bool || (is_float(from) && !is_float(scalar_))) return any_;
    return is_float(from) && scalar_ == Scalar::F32 ? operand(0) : fitted(operand(0));
  }

  Range of_float() const {
    switch (value_.op) {
      case Op::Abs: {
        const Range a = operand(0);
        return {.low = std::max({a.low, -a.high, 0.0}), .high = std::max(-a.low, a.high), .nan = a.nan};
      }
      case Op::Floor:
      case Op::Ceil:
      case Op::Round:
      case Op::Trunc: {
        const Range a = operand(0);
        return {.low = std::floor(a.low), .high = std::ceil(a.high), .nan = a.nan};
      }
      default: return any_;
    }
  }

  Range of_integer() const {
    const auto [x, y, z] = module_.workgroup_size;
    switch (value_.op) {
      case Op::LocalId: return {.high = std::max({x, y, z}) - 1.0};
      case Op::LocalIndex:
      case Op::SubgroupId: return {.high = (1.0 * x * y * z) - 1};
      case Op::SubgroupLane: return {.high = kMostLanes - 1};
      case Op::SubgroupSize: return {.low = 1, .high = kMostLanes};
      case Op::GroupCount: return {.low = 1, .high = any_.high};
      case Op::Bitcast: {
        const Scalar from = module_.type_of(value_.operands[0]).scalar;
        return is_integer(from) && bytes_of(from) == bytes_of(scalar_) ? fitted(operand(0)) : any_;
      }
      case Op::And:
      case Op::Divide:
      case Op::Remainder:
      case Op::ShiftLeft:
      case Op::ShiftRight: return of_integer_pair(operand(0), operand(1));
      default: return any_;
    }
  }

  Range of_integer_pair(const Range& a, const Range& b) const {
    if (value_.op == Op::And && (a.low >= 0 || b.low >= 0)) {
      return fitted({.high = std::min(a.low >= 0 ? a.high : kInfinity, b.low >= 0 ? b.high : kInfinity)});
    }
    if (a.low < 0 || b.low < 0) return any_;
    if (value_.op == Op::Divide) return fitted({.high = std::floor(a.high / std::max(b.low, 1.0))});
    if (value_.op == Op::Remainder) return fitted({.high = std::min(a.high, std::max(b.high - 1, 0.0))});
    if (b.high >= bytes_of(scalar_) * 8) return any_;
    if (value_.op == Op::ShiftRight) return fitted({.high = std::floor(a.high / std::exp2(b.low))});
    return fitted({.low = a.low * std::exp2(b.low), .high = a.high * std::exp2(b.high)});
  }

  const Module& module_;
  const Value& value_;
  Scalar scalar_;
  Range any_;
  uint32_t depth_;
};

}  // namespace

Range range_of(const Module& module, ValueId value) { return RangeFinder(module, value, 0).find(); }

}  // namespace spate::passes
