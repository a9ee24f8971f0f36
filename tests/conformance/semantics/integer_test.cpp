// Every integer operation against 128-bit arithmetic, in which nothing overflows.

#include <algorithm>
#include <bit>

#include "sweep.hpp"

namespace spate::test {
namespace {

using enum Scalar;
using Big = __int128;

/// One component's operands.
struct Integers {
  Big a, b, c;
  uint32_t width;  ///< In bits.
  Big dot;         ///< Of the whole vectors, wrapped.
  size_t ordered;  ///< How many of the vector's components have a < b.
  size_t components;
};

struct IntegerCase {
  std::string text;
  Big (*reference)(const Integers&);
  std::optional<Scalar> result;
};

Big product(Big a, Big b) {
  return static_cast<Big>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b)) & UINT64_MAX;
}
uint32_t word(Big x) { return static_cast<uint32_t>(x); }
Big truth(bool x) { return x ? 1 : 0; }

template <typename Byte>
Big dot_of_bytes(const Integers& x) {
  Big sum = 0;
  for (int at = 0; at < 32; at += 8) sum += Big{static_cast<Byte>(x.a >> at)} * static_cast<Byte>(x.b >> at);
  return sum;
}

Big field(Big x, uint32_t offset, uint32_t count, bool extend) {
  offset = std::min(offset, 32U);
  count = std::min(count, 32 - offset);
  const Big bits = (x >> offset) & ((Big{1} << count) - 1);
  return extend && count > 0 && (bits >> (count - 1)) != 0 ? bits - (Big{1} << count) : bits;
}

Big reversed(const Integers& x) {
  Big result = 0;
  for (int bit = 0; bit < 32; ++bit) result = (result * 2) + ((x.a >> bit) & 1);
  return result;
}

#define GIVES(formula) [](const Integers& x) -> Big { return (formula); }

const std::vector<IntegerCase> kAnyWidth{
    {"-a", GIVES(-x.a)},
    {"!a", GIVES(~x.a)},
    {"a + b", GIVES(x.a + x.b)},
    {"a - b", GIVES(x.a - x.b)},
    {"a * b", GIVES(product(x.a, x.b))},
    {"a / b", GIVES(x.b == 0 ? x.a : x.a / x.b)},
    {"a % b", GIVES(x.b == 0 ? 0 : x.a % x.b)},
    {"a / 7", GIVES(x.a / 7)},
    {"a % 768", GIVES(x.a % 768)},
    {"a & b | a ^ c", GIVES((x.a & x.b) | (x.a ^ x.c))},
    {"a << $u32(b)", GIVES(product(x.a, Big{1} << (word(x.b) % x.width)))},
    {"a >> $u32(b)", GIVES(x.a >> (word(x.b) % x.width))},
    {"a < b", GIVES(truth(x.a < x.b)), U32},
    {"a <= b", GIVES(truth(x.a <= x.b)), U32},
    {"a > b", GIVES(truth(x.a > x.b)), U32},
    {"a >= b", GIVES(truth(x.a >= x.b)), U32},
    {"a == b", GIVES(truth(x.a == x.b)), U32},
    {"a != b", GIVES(truth(x.a != x.b)), U32},
    {"u32(all(a < b))", GIVES(truth(x.ordered == x.components)), U32},
    {"u32(any(a < b))", GIVES(truth(x.ordered > 0)), U32},
    {"select(a < b, c, a)", GIVES(x.a < x.b ? x.c : x.a)},
    {"abs(a)", GIVES(x.a < 0 ? -x.a : x.a)},
    {"sign(a)", GIVES(truth(x.a > 0) - truth(x.a < 0))},
    {"min(a, b)", GIVES(std::min(x.a, x.b))},
    {"max(a, b)", GIVES(std::max(x.a, x.b))},
    {"clamp(a, b, c)", GIVES(std::min(std::max(x.a, x.b), x.c))},
    {"dot(a, b)", GIVES(x.dot)},
    {"$i32(a)", GIVES(x.a), I32},
    {"$u64(a)", GIVES(x.a), U64},
    {"$f32(a)", GIVES(bits_from(F32, static_cast<float>(x.a))), F32},
    {"$f16(a)", GIVES(bits_from(F16, static_cast<float>(x.a))), F16},
};

const std::vector<IntegerCase> kWords{
    {"count_ones(a)", GIVES(std::popcount(word(x.a)))},
    {"leading_zeros(a)", GIVES(std::countl_zero(word(x.a)))},
    {"trailing_zeros(a)", GIVES(std::countr_zero(word(x.a)))},
    {"reverse_bits(a)", reversed},
    {"extract_bits($u32(a), 4, 6)", GIVES(field(x.a, 4, 6, false)), U32},
    {"extract_bits($i32(a), 27, 9)", GIVES(field(x.a, 27, 9, true)), I32},
};

const std::vector<IntegerCase> kScalarWords{
    {"extract_bits(u32(a), u32(b), u32(c))", GIVES(field(x.a, word(x.b), word(x.c), false)), U32},
    {"extract_bits(i32(a), u32(b) % 40, u32(c) % 40)", GIVES(field(x.a, word(x.b) % 40, word(x.c) % 40, true)), I32},
    {"dot4_u8(u32(a), u32(b))", dot_of_bytes<uint8_t>, U32},
    {"dot4_i8(u32(a), u32(b))", dot_of_bytes<int8_t>, I32},
};

#undef GIVES

Big value_of(Scalar scalar, uint64_t bits) {
  if (scalar == I32) return static_cast<int32_t>(bits);
  return scalar == I64 ? Big{static_cast<int64_t>(bits)} : Big{bits};
}

class IntegerSweep {
 public:
  IntegerSweep(Scalar scalar, uint32_t width) : scalar_(scalar), width_(width), sweep_(gather(), {.width = width}) {}

  void expect(Device& device) const {
    const std::vector<Operands> rows = sweep_rows(scalar_, 600);
    sweep_.expect(device, rows, [&](size_t e, size_t row, uint64_t actual) -> std::optional<std::string> {
      const Scalar result = cases_[e].result.value_or(scalar_);
      const auto wide = static_cast<uint64_t>(cases_[e].reference(operands_at(rows, row)));
      const uint64_t expected = bytes_of(result) == 8 ? wide : word(wide);
      return actual == expected ? std::nullopt : std::optional(describe(result, expected));
    });
  }

 private:
  std::vector<Expression> gather() {
    cases_ = kAnyWidth;
    if (bytes_of(scalar_) == 4) cases_.append_range(kWords);
    if (bytes_of(scalar_) == 4 && width_ == 1) cases_.append_range(kScalarWords);
    std::vector<Expression> expressions;
    expressions.reserve(cases_.size());
    for (const IntegerCase& one : cases_) expressions.push_back({one.text, scalar_, one.result.value_or(scalar_)});
    return expressions;
  }

  Integers operands_at(const std::vector<Operands>& rows, size_t row) const {
    const auto at = [&](size_t i, size_t n) { return value_of(scalar_, rows[i].at(n)); };
    Integers x{.a = at(row, 0), .b = at(row, 1), .c = at(row, 2), .width = bytes_of(scalar_) * 8, .components = width_};
    const size_t first = row - (row % width_);
    for (size_t i = first; i < first + width_; ++i) {
      x.dot += product(at(i, 0), at(i, 1));
      x.ordered += at(i, 0) < at(i, 1) ? 1 : 0;
    }
    return x;
  }

  Scalar scalar_;
  uint32_t width_;
  std::vector<IntegerCase> cases_;
  Sweep sweep_;
};

using IntegerOperations = BackendTest;
SPATE_ON_EVERY_BACKEND(IntegerOperations);

TEST_P(IntegerOperations, Of32Bits) {
  static const std::array<IntegerSweep, 4> kSweeps{{{I32, 1}, {I32, 4}, {U32, 1}, {U32, 3}}};
  for (const IntegerSweep& sweep : kSweeps) sweep.expect(device());
}

TEST_P(IntegerOperations, Of64Bits) {
  static const std::array<IntegerSweep, 3> kSweeps{{{I64, 1}, {I64, 2}, {U64, 1}}};
  for (const IntegerSweep& sweep : kSweeps) sweep.expect(device());
}

}  // namespace

std::string swept_integer_text() {
  std::string text;
  for (const auto* table : {&kAnyWidth, &kWords, &kScalarWords}) {
    for (const IntegerCase& one : *table) text += one.text + "\n";
  }
  return text;
}

}  // namespace spate::test
