#include "spate/compiler/passes/polyfill/opaque.hpp"

#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes::polyfill {
namespace {

ir::ValueId zero_uniform(ir::Builder& builder) {
  ir::Module& module = builder.module;
  for (const ir::Global& global : module.globals) {
    if (global.role == ir::Role::Zero) return global.pointer;
  }
  const ir::GlobalId added = builder.add_global(
      {.name = "zero", .space = ir::Space::Uniform, .type = module.types.scalar(Scalar::U32), .role = ir::Role::Zero});
  return module[added].pointer;
}

// An XOR would cancel where a value is hidden twice.
Expr add_zero(Writer& w, const Expr& x) { return from_bits(bits_of(x) + w.load(zero_uniform(w.builder))); }
constexpr Polyfill kOpaque{"opaque", {"x"}, add_zero};

Expr xor_with_zero(Writer& w, const Expr& x) { return from_bits(bits_of(x) ^ w.load(zero_uniform(w.builder))); }
constexpr Polyfill kDistinct{"distinct", {"x"}, xor_with_zero};

}  // namespace

Expr opaque(const Expr& x) { return kOpaque({x}); }

Expr distinct(const Expr& x) { return kDistinct({x}); }

Expr opaque_integer(Writer& w, Scalar scalar, const Expr& x) { return x + to(scalar, w.load(zero_uniform(w.builder))); }

}  // namespace spate::passes::polyfill
