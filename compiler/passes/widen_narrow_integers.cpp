#include "spate/compiler/passes/widen_narrow_integers.hpp"

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::TypeId;
using ir::ValueId;

bool is_narrow(const ir::Type& type) {
  return type.is_scalar_or_vector() && (type.scalar == Scalar::U8 || type.scalar == Scalar::U16);
}

TypeId widen(ir::Types& types, TypeId id) {
  if (is_narrow(types[id])) return types.with_scalar(id, Scalar::U32);
  if (types[id].is_scalar_or_vector() || types[id].kind == ir::TypeKind::Void) return id;
  ir::Type wide = types[id];
  if (wide.element) wide.element = widen(types, wide.element);
  for (ir::Member& member : wide.members) member.type = widen(types, member.type);
  return types.add(wide);
}

/// Leaves conversions as the only operations on narrow integers.
ValueId expand_bitcast(ir::Builder& builder, ValueId id) {
  const ir::Module& module = builder.module;
  const ir::Value& value = module[id];
  if (value.op != Op::Bitcast || !(is_narrow(module[value.type]) || is_narrow(module.type_of(value.operands[0])))) {
    return id;
  }
  return from_words(builder, value.type, to_words(builder, value.operands[0]));
}

/// Integers wrap into the narrow range, and floats saturate.
ValueId convert_to_narrow(ir::Builder& builder, ir::Value conversion, Scalar narrow) {
  const TypeId wide = conversion.type;
  const Op limit = is_float(builder.module.type_of(conversion.operands[0]).scalar) ? Op::Min : Op::And;
  const ValueId word = builder.fold_or_append(std::move(conversion));
  return builder.op(limit, {word, builder.constant(wide, (1U << (8 * bytes_of(narrow))) - 1)});
}

ValueId widen_instruction(ir::Builder& builder, ValueId id) {
  ir::Module& module = builder.module;
  ir::Value& value = module[id];
  for (ValueId& operand : value.operands) {
    if (const auto bits = module.constant_bits(operand); bits && is_narrow(module.type_of(operand))) {
      operand = builder.u32(static_cast<uint32_t>(*bits));
    }
  }
  const ir::Type& declared = module[value.type];
  value.type = widen(module.types, value.type);
  if (value.op != Op::Convert) return id;
  if (is_narrow(declared)) return convert_to_narrow(builder, value, declared.scalar);
  return module[value.operands[0]].type == value.type ? value.operands[0] : id;
}

}  // namespace

void widen_narrow_integers(ir::Module& module) {
  ir::rewrite(module, expand_bitcast);
  for (uint32_t i = 0; i < module.globals.size(); ++i) {
    const ir::GlobalId id{i};
    if (module[id].space == ir::Space::Workgroup) retype(module, id, widen(module.types, module[id].type));
  }
  for (const ir::FunctionId id : ir::reached_functions(module, module.entry)) {
    ir::Function& function = module[id];
    function.result = widen(module.types, function.result);
    for (const ValueId parameter : function.parameters) {
      module[parameter].type = widen(module.types, module[parameter].type);
    }
  }
  ir::rewrite(module, widen_instruction);
}

}  // namespace spate::passes
