#include "spate/compiler/frontends/spirv/pointers.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

constexpr size_t kMostPointerTerms = 256;

[[noreturn]] void refuse_origin() {
  fail("a pointer must come from one uniform or push-constant field, which becomes a buffer; this one doesn't");
}

/// Offsets wrap at 32 bits, so only a term's low word counts.
ValueId low_word(Writer& writer, ValueId value) {
  const ir::Module& module = writer.module;
  while (module[value].op == Op::Convert && is_integer(module.type_of(module[value].operands[0]).scalar) &&
         bytes_of(module.type_of(module[value].operands[0]).scalar) >= 4) {
    value = module[value].operands[0];
  }
  return module.type_of(value).scalar == Scalar::U32 ? value : writer.convert(Scalar::U32, writer.reach(value));
}

}  // namespace

Pointers::Target Pointers::take_apart(Writer& writer, ValueId pointer) const {
  const ir::Module& module = writer.module;
  Target target;
  std::vector<ValueId> pending{pointer};
  for (size_t seen = 0; !pending.empty(); ++seen) {
    if (seen == kMostPointerTerms) fail("a pointer is the sum of over {} terms", kMostPointerTerms);
    const ValueId term = pending.back();
    pending.pop_back();
    const ir::Value& value = module[term];
    const auto factor = value.op == Op::Multiply ? module.constant_bits(value.operands[1]) : std::nullopt;
    if (value.op == Op::Add) {
      pending.insert(pending.end(), {value.operands[1], value.operands[0]});
    } else if (!target.field && interface_.field_of(term)) {
      target.field = term;
    } else if (value.op == Op::Constant && value.immediate <= INT32_MAX) {
      target.address.bytes += value.immediate;
    } else if (factor && *factor <= INT32_MAX) {
      target.address.terms.emplace_back(low_word(writer, value.operands[0]), *factor);
    } else {
      target.address.terms.emplace_back(low_word(writer, term), 1);
    }
  }
  if (!target.field && !module.constant_bits(pointer)) refuse_origin();
  return target;
}

ValueId Pointers::to_variable(Writer& writer, ValueId variable, ValueId pointer) {
  const Target target = take_apart(writer, pointer);
  if (target.field) {
    if (read_without_field_.contains(variable)) refuse_origin();
    const ValueId earlier = fields_.try_emplace(variable, target.field).first->second;
    if (interface_.field_of(earlier) != interface_.field_of(target.field)) refuse_origin();
  }
  return advance(writer, writer.zero(writer.module[pointer].type), target.address);
}

ValueId Pointers::from_variable(Writer& writer, ValueId variable, ValueId offset) {
  const auto field = fields_.find(variable);
  if (field == fields_.end()) read_without_field_.insert(variable);
  return field == fields_.end() ? offset : writer.op(Op::Add, {writer.reach(field->second), offset});
}

ValueId advance(Writer& writer, ValueId base, const Address& by) {
  const ir::TypeId wide = writer.module[base].type;
  ValueId sum = writer.op(Op::Add, {writer.reach(base), writer.constant(wide, by.bytes)});
  for (const auto& [index, stride] : by.terms) {
    const ValueId term = writer.convert(Scalar::U64, writer.reach(index));
    sum = writer.op(Op::Add, {sum, writer.op(Op::Multiply, {term, writer.constant(wide, stride)})});
  }
  return sum;
}

}  // namespace spate::spirv_frontend
