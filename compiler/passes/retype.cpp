#include "spate/compiler/passes/retype.hpp"

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using namespace ir;

/// A bitcast that also takes arrays and structs, part by part.
ValueId reinterpret(Builder& builder, TypeId type, ValueId value) {
  Module& module = builder.module;
  if (module[value].type == type) return value;
  const Type& shape = module[type];
  if (shape.is_scalar_or_vector()) {
    const bool bools = shape.scalar == Scalar::Bool || module.type_of(value).scalar == Scalar::Bool;
    return bools ? builder.convert(shape.scalar, value) : builder.bitcast(type, value);
  }
  const auto count = shape.kind == TypeKind::Struct ? static_cast<uint32_t>(shape.members.size()) : shape.count;
  std::vector<ValueId> parts;
  parts.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    parts.push_back(reinterpret(builder, module.types.part(type, i), builder.extract(value, i)));
  }
  return builder.construct(type, std::move(parts));
}

}  // namespace

TypeId replace_scalar(Types& types, TypeId type, Scalar from, Scalar to) {
  if (types[type].is_scalar_or_vector()) return types[type].scalar == from ? types.with_scalar(type, to) : type;
  Type changed = types[type];
  if (changed.element) changed.element = replace_scalar(types, changed.element, from, to);
  for (Member& member : changed.members) member.type = replace_scalar(types, member.type, from, to);
  return changed == types[type] ? type : types.add(changed);
}

void retype_global(Module& module, GlobalId global, Scalar from, Scalar to) {
  const auto retype = [&](TypeId& type) { type = replace_scalar(module.types, type, from, to); };
  const ValueId root = module[global].pointer;
  retype(module[global].type);
  retype(module[root].type);
  rewrite(module, [&](Builder& builder, ValueId id) {
    Value& value = module[id];
    if (value.op != Op::Element && value.op != Op::Load && value.op != Op::Store) return id;
    const ValueId pointer = value.operands[0];
    if (root_of(module, pointer) != root) return id;
    if (value.op == Op::Load) return reinterpret(builder, value.type, builder.load(pointer));
    if (value.op == Op::Store) {
      value.operands[1] = reinterpret(builder, module.type_of(pointer).element, value.operands[1]);
    } else {
      retype(value.type);
    }
    return id;
  });
}

}  // namespace spate::passes
