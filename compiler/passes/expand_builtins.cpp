#include "spate/compiler/passes/expand_builtins.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/polyfill/elementary.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/retype.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;

/// Joins a vector's components from left to right.
Expr reduce(Writer& w, Op op, const Expr& whole) {
  Expr result = whole[0];
  for (uint32_t i = 1; i < w.type_of(whole).count; ++i) result = apply(op, {result, whole[i]});
  return result;
}

Expr dot(Writer& w, const Expr& a, const Expr& b) { return reduce(w, Op::Add, a * b); }
Expr length(Writer& w, const Expr& a) { return sqrt(dot(w, a, a)); }

Expr cross(const Expr& a, const Expr& b) {
  const auto part = [&](uint32_t j, uint32_t k) { return a[j] * b[k] - a[k] * b[j]; };
  return vector_of({part(1, 2), part(2, 0), part(0, 1)});
}

Expr sign(Scalar scalar, const Expr& x) {
  // By bits: NVIDIA's driver makes arithmetic of a choice among 1, -1 and 0, and then gives -0.
  if (is_float(scalar))
    return to(scalar, select(abs(x) > 0, from_bits(sign_bit_of(to(F32, x)) | bits_of(to(F32, 1))), 0));
  return is_signed(scalar) ? clamp(x, -1, 1) : min(x, 1);
}

Expr floored_mod(const Writer& w, const Expr& x, const Expr& y) {
  // A quotient one place short of a whole number would be floored a whole step too low.
  return x - y * floor(w.module.float_mode == FloatMode::Fast ? x / y : exact(x / y));
}

Expr smoothstep(const Expr& low, const Expr& high, const Expr& x) {
  const Expr t = clamp((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

Expr extract_bits(Scalar scalar, const Expr& x, const Expr& any_offset, const Expr& any_count) {
  const Expr offset = min(any_offset, 32);
  const Expr count = min(any_count, 32 - offset);
  if (!is_signed(scalar)) return (x >> offset) & select(count == 32, UINT32_MAX, (to(U32, 1) << count) - 1);
  return select(count == 0, 0, (x << (32 - offset - count)) >> (32 - count));
}

Expr packed_dot(Writer& w, const Expr& a, const Expr& b) {
  const auto bytes = [](const Expr& word) { return (word << vector_of({to(U32, 24), 16, 8, 0})) >> 24; };
  return dot(w, bytes(a), bytes(b));
}
constexpr Polyfill kDot4U8{"dot4_u8", {"a", "b"}, packed_dot};
constexpr Polyfill kDot4I8{"dot4_i8", {"a", "b"}, packed_dot};

std::optional<Expr> expansion(Writer& w, const ir::Value& value) {
  const std::vector<Expr> x = operands_of(value);
  const Scalar scalar = w.module[value.type].scalar;
  switch (value.op) {
    case Op::Abs: return is_float(scalar) || is_signed(scalar) ? std::nullopt : std::optional(x[0]);
    case Op::Clamp: return clamp(x[0], x[1], x[2]);
    case Op::Sign: return sign(scalar, x[0]);
    case Op::Fract: return x[0] - floor(x[0]);
    case Op::Mod: return floored_mod(w, x[0], x[1]);
    case Op::Mix: return x[0] * (1 - x[2]) + x[1] * x[2];
    case Op::Step: return select(x[0] <= x[1], to(scalar, 1), 0);
    case Op::Smoothstep: return smoothstep(x[0], x[1], x[2]);
    case Op::InverseSqrt: return 1 / sqrt(x[0]);
    case Op::Dot: return dot(w, x[0], x[1]);
    case Op::Cross: return cross(x[0], x[1]);
    case Op::Length: return length(w, x[0]);
    case Op::Distance: return length(w, x[0] - x[1]);
    case Op::Normalize: return x[0] / length(w, x[0]);
    case Op::IsNan: return is_nan(x[0]);
    case Op::IsInf: return is_inf(x[0]);
    case Op::All: return reduce(w, Op::And, x[0]);
    case Op::Any: return reduce(w, Op::Or, x[0]);
    case Op::ExtractBits: return extract_bits(scalar, x[0], x[1], x[2]);
    case Op::Dot4U8: return kDot4U8(x);
    case Op::Dot4I8: return kDot4I8({as(I32, x[0]), as(I32, x[1])});
    case Op::LeadingZeros: return as(scalar, leading_zeros(as(U32, x[0])));
    case Op::TrailingZeros: return apply(Op::CountOnes, {~x[0] & (x[0] - 1)});
    case Op::Erf: return to(scalar, elementary_function(Op::Erf, widened_operands_of(value)));
    default: return std::nullopt;
  }
}

bool is_always_expanded(const ir::Module& module, const ir::Value& value) {
  switch (value.op) {
    case Op::Dot: return !is_float(module[value.type].scalar) || module.type_of(value.operands[0]).count == 1;
    case Op::All:
    case Op::Any: return module.type_of(value.operands[0]).count == 1;
    case Op::Dot4U8:
    case Op::Dot4I8:
    case Op::LeadingZeros:
    case Op::TrailingZeros:
    case Op::InverseSqrt:
    case Op::Erf: return false;
    default: return ir::info(value.op).is(ir::kBuiltin) && !value.operands.empty();
  }
}

bool is_float_atomic(const ir::Module& module, const ir::Value& value) {
  return value.op == Op::AtomicAdd && is_float(module[value.type].scalar);
}

/// Bits are compared, not floats, so a NaN in memory doesn't make the loop endless.
Expr add_by_compare_exchange(Writer& w, ir::ValueId place, const Expr& addend) {
  const ir::ValueId expected = w.variable("expected", w.builder.op(Op::AtomicLoad, {place}));
  w.builder.loop([&] {
    const ir::ValueId before = w.builder.load(expected);
    const ir::ValueId after = w.build(bits_of(from_bits(before) + addend));
    const Expr found = w.let("found", w.builder.op(Op::AtomicCompareExchange, {place, before, after}));
    w.break_if(found == before);
    w.store(expected, found);
  });
  return from_bits(w.load(expected));
}

void expand_float_atomics(ir::Module& module) {
  std::set<ir::GlobalId> globals;
  ir::walk(module, [&](ir::ValueId id) {
    if (is_float_atomic(module, module[id]))
      globals.insert(module[ir::root_of(module, module[id].operands[0])].global());
  });
  if (globals.empty()) return;
  for (const ir::GlobalId global : globals) retype_global(module, global, F32, U32);
  replace_instructions(module, [&](Writer& w, const ir::Value& value) -> std::optional<Expr> {
    if (!is_float_atomic(module, value)) return std::nullopt;
    return add_by_compare_exchange(w, value.operands[0], value.operands[1]);
  });
}

}  // namespace

void expand_chosen_builtins(ir::Module& module, const std::function<bool(const ir::Value&)>& chosen) {
  replace_instructions(
      module, [&](Writer& w, const ir::Value& value) { return chosen(value) ? expansion(w, value) : std::nullopt; });
}

void expand_builtins(ir::Module& module, std::span<const Op> lacking) {
  // In exact mode erf and float atomics are share_transcendentals' to replace and to refuse.
  const bool exact_mode = module.float_mode == FloatMode::Exact;
  expand_chosen_builtins(module, [&](const ir::Value& value) {
    if (exact_mode && value.op == Op::Erf) return false;
    return is_always_expanded(module, value) || std::ranges::contains(lacking, value.op);
  });
  if (!exact_mode && std::ranges::contains(lacking, Op::AtomicAdd)) expand_float_atomics(module);
}

}  // namespace spate::passes
