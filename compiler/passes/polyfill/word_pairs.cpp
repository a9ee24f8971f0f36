#include "spate/compiler/passes/polyfill/word_pairs.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::passes::polyfill {
namespace {

using ir::Op;
using enum Scalar;

Expr pair(const Expr& low, const Expr& high) { return vector_of({to(U32, low), to(U32, high)}); }
Expr is_negative(const Expr& x) { return x[1] >= 0x80000000U; }

Expr add(Writer& w, const Expr& a, const Expr& b) {
  const Expr low = w.let("low", a[0] + b[0]);
  return pair(low, a[1] + b[1] + to(U32, low < a[0]));
}

Expr subtract(Writer&, const Expr& a, const Expr& b) { return pair(a[0] - b[0], a[1] - b[1] - to(U32, a[0] < b[0])); }

Expr multiply(Writer& w, const Expr& a, const Expr& b) {
  const Expr a0 = w.let("a0", a[0] & 0xFFFF);
  const Expr a1 = w.let("a1", a[0] >> 16);
  const Expr b0 = w.let("b0", b[0] & 0xFFFF);
  const Expr b1 = w.let("b1", b[0] >> 16);
  const Expr middle = w.let("middle", a1 * b0 + ((a0 * b0) >> 16));
  const Expr carried = w.let("carried", a1 * b1 + (middle >> 16) + ((a0 * b1 + (middle & 0xFFFF)) >> 16));
  return pair(a[0] * b[0], carried + a[0] * b[1] + a[1] * b[0]);
}

// In both shifts, the bits that change words move in two steps, as a count of 32 isn't allowed.
Expr shift_left(Writer& w, const Expr& x, const Expr& count) {
  const Expr n = w.let("n", count & 31);
  const Expr low = w.let("low", x[0] << n);
  return select(count < 32, pair(low, (x[1] << n) | ((x[0] >> 1) >> (31 - n))), pair(0, low));
}

template <Scalar kHighWord>
Expr shift_right(Writer& w, const Expr& x, const Expr& count) {
  const Expr n = w.let("n", count & 31);
  const Expr high = w.let("high", to(U32, to(kHighWord, x[1]) >> n));
  const Expr fill = kHighWord == I32 ? to(I32, x[1]) >> 31 : Expr(0);
  return select(count < 32, pair((x[0] >> n) | ((x[1] << 1) << (31 - n)), high), pair(high, fill));
}

}  // namespace

Expr WordPairs::call(Writer& w, const std::string& name, const std::vector<Expr>& arguments, const Body& body) {
  std::vector<ir::ValueId> values;
  std::vector<ir::Member> parameters;
  for (const Expr& argument : arguments) {
    values.push_back(w.build(argument));
    parameters.push_back({parameters.empty() ? "a" : "b", w.module[values.back()].type});
  }
  ir::FunctionId& known = functions_[name];
  if (!known) {
    known = w.builder.add_function(name, parameters, {});
    ir::Function& function = w.module[known];
    ir::Builder builder(w.module, function.body);
    Writer inner(builder, polyfills);
    const ir::ValueId result = inner.build(body(inner, function.parameters.front(), function.parameters.back()));
    function.result = w.module[result].type;
    builder.jump(Op::Return, result);
  }
  return w.builder.call(known, std::move(values));
}

Expr WordPairs::apply(Writer& w, Op op, Scalar scalar, const std::vector<Expr>& operands) {
  const Expr& a = operands.front();
  const Expr& b = operands.back();
  switch (op) {
    case Op::Not:
    case Op::And:
    case Op::Or:
    case Op::Xor: return polyfill::apply(op, operands);
    case Op::Negate: return call(w, "subtract_64", {pair(0, 0), a}, subtract);
    case Op::Add: return call(w, "add_64", operands, add);
    case Op::Subtract: return call(w, "subtract_64", operands, subtract);
    case Op::Multiply: return call(w, "multiply_64", operands, multiply);
    case Op::Divide:
    case Op::Remainder: return divide(w, op, scalar, operands);
    case Op::ShiftLeft: return call(w, "shift_left_64", operands, shift_left);
    case Op::ShiftRight:
      return call(w, fmt::format("shift_right_{}", name_of(scalar)), operands,
                  scalar == I64 ? shift_right<I32> : shift_right<U32>);
    case Op::Equal: return polyfill::apply(Op::All, {a == b});
    case Op::NotEqual: return polyfill::apply(Op::Any, {a != b});
    case Op::Less: return less(w, scalar, a, b);
    case Op::Greater: return less(w, scalar, b, a);
    case Op::LessEqual: return !less(w, scalar, b, a);
    case Op::GreaterEqual: return !less(w, scalar, a, b);
    case Op::Min: return select(less(w, scalar, a, b), a, b);
    case Op::Max: return select(less(w, scalar, a, b), b, a);
    case Op::Abs: return scalar == I64 ? negate_if(w, is_negative(a), a) : a;
    default: bug("{} on 64-bit integers should have been expanded", ir::info(op).name);
  }
}

Expr WordPairs::less(Writer& w, Scalar scalar, const Expr& a, const Expr& b) {
  const Scalar high = scalar == I64 ? I32 : U32;
  return call(w, fmt::format("less_{}", name_of(scalar)), {a, b}, [&](Writer&, const Expr& x, const Expr& y) {
    return to(high, x[1]) < to(high, y[1]) || (x[1] == y[1] && x[0] < y[0]);
  });
}

Expr WordPairs::negate_if(Writer& w, const Expr& condition, const Expr& x) {
  return select(condition, apply(w, Op::Negate, I64, {x}), x);
}

/// Long division, a bit a turn. Gives the quotient's words and then the remainder's, as a vec4u.
Expr WordPairs::divide_unsigned(Writer& outer, const Expr& a, const Expr& b) {
  return call(outer, "long_division", {a, b}, [&](Writer& w, const Expr& dividend, const Expr& divisor) {
    w.when((dividend[1] | divisor[1]) == 0, [&] {
      const Expr both = vector_of({dividend[0] / divisor[0], to(U32, 0), dividend[0] % divisor[0], to(U32, 0)});
      w.builder.jump(Op::Return, w.build(both));
    });
    // The dividend's bits leave `quotient` at the top as the quotient's enter at the bottom.
    const ir::ValueId quotient = w.variable("quotient", dividend);
    const ir::ValueId remainder = w.variable("remainder", pair(0, 0));
    const ir::ValueId turn = w.variable("turn", to(U32, 0));
    const auto push = [](const Expr& x, const Expr& bit) {
      return pair((x[0] << 1) | bit, (x[1] << 1) | (x[0] >> 31));
    };
    w.builder.loop(
        [&] {
          w.break_if(w.load(turn) >= 64);
          const Expr bits = w.load(quotient);
          const Expr rest = w.let("rest", push(w.load(remainder), bits[1] >> 31));
          const Expr fits = w.let("fits", !less(w, U64, rest, divisor));
          w.store(remainder, select(fits, apply(w, Op::Subtract, U64, {rest, divisor}), rest));
          w.store(quotient, push(bits, to(U32, fits)));
        },
        [&] { w.store(turn, w.load(turn) + 1); });
    const Expr whole = w.load(quotient);
    const Expr rest = w.load(remainder);
    return vector_of({whole[0], whole[1], rest[0], rest[1]});
  });
}

Expr WordPairs::divide(Writer& outer, Op op, Scalar scalar, const std::vector<Expr>& operands) {
  const std::string name = fmt::format("{}_{}", ir::info(op).name, name_of(scalar));
  return call(outer, name, operands, [&](Writer& w, const Expr& a, const Expr& b) {
    const Expr dividend = w.build(apply(w, Op::Abs, scalar, {a}));
    const Expr both = w.let("both", divide_unsigned(w, dividend, apply(w, Op::Abs, scalar, {b})));
    const Expr size = op == Op::Divide ? pair(both[0], both[1]) : pair(both[2], both[3]);
    return scalar == U64 ? size : negate_if(w, is_negative(op == Op::Divide ? a ^ b : a), size);
  });
}

Expr WordPairs::to_float(Writer& outer, Scalar from, const Expr& x) {
  return call(outer, fmt::format("f32_from_{}", name_of(from)), {x}, [&](Writer& w, const Expr& a, const Expr&) {
    if (from == I64) {
      const Expr size = w.let("size", to_float(w, U64, apply(w, Op::Abs, I64, {a})));
      return select(is_negative(a), -size, size);
    }
    // It rounds once: the top 32 bits are converted, with their last set if any below is.
    w.return_if(a[1] == 0, to(F32, a[0]));
    const Expr zeros = w.let("zeros", polyfill::apply(Op::LeadingZeros, {a[1]}));
    const Expr top = w.let("top", apply(w, Op::ShiftLeft, U64, {a, zeros}));
    return to(F32, top[1] | to(U32, top[0] != 0)) * as(F32, (127 + 32 - zeros) << 23);
  });
}

Expr WordPairs::from_float(Writer& outer, Scalar scalar, const Expr& x) {
  return call(outer, fmt::format("{}_from_f32", name_of(scalar)), {x}, [&](Writer& w, const Expr& a, const Expr&) {
    if (scalar == I64) return negate_if(w, a < 0, from_float(w, U64, abs(a)));
    const Expr high = w.let("high", floor(a * 0x1p-32));
    return pair(a - high * 0x1p32, high);
  });
}

Expr WordPairs::convert(Writer& w, Scalar scalar, Scalar from, const Expr& value) {
  if (bytes_of(from) < 8) {
    if (is_float(from)) return from_float(w, scalar, to(F32, value));
    return pair(value, from == I32 ? value >> 31 : Expr(0));
  }
  if (bytes_of(scalar) == 8) return value;
  if (scalar == Bool) return (value[0] | value[1]) != 0;
  return to(scalar, is_float(scalar) ? to_float(w, from, value) : value[0]);
}

}  // namespace spate::passes::polyfill
