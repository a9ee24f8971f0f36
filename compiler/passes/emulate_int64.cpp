#include "spate/compiler/passes/emulate_int64.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/access_by_scalars.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/polyfill/word_pairs.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::TypeId;
using ir::TypeKind;
using ir::ValueId;

bool is_wide(const ir::Type& type) { return type.is_scalar_or_vector() && bytes_of(type.scalar) == 8; }

bool holds_wide_vector(const ir::Module& module, TypeId id) {
  const ir::Type& type = module[id];
  if (type.is_scalar_or_vector()) return is_wide(type) && type.count > 1;
  return (type.element && holds_wide_vector(module, type.element)) ||
         std::ranges::any_of(type.members,
                             [&](const ir::Member& member) { return holds_wide_vector(module, member.type); });
}

/// An array of vec2u isn't aligned as the vector was, so where the host sees one it is declared as words.
void keep_layouts(ir::Module& module) {
  for (const ir::GlobalId id : used_globals(module, ir::Space::Buffer)) {
    if (holds_wide_vector(module, module[id].type)) access_by_scalars(module, id, Scalar::U32);
  }
  for (const ir::GlobalId id : used_globals(module, ir::Space::Uniform)) {
    const TypeId declared = module[id].type;
    if (!holds_wide_vector(module, declared)) continue;
    retype(module, id, module.types.vector(Scalar::U32, 4));
    const uint32_t more = word_count(module, declared) - 4;
    const ValueId rest = more == 0 ? ValueId{}
                                   : add_hidden_uniform(module, module[id].name + "_rest", ir::Role::Declared, more,
                                                        module[id].parameters);
    replace_uniform(module, id, [&](ir::Builder& builder) {
      std::vector<ValueId> words = to_words(builder, builder.load(module[id].pointer));
      if (rest) words.append_range(to_words(builder, builder.load(rest)));
      return from_words(builder, declared, words);
    });
  }
}

class Int64Emulator {
 public:
  explicit Int64Emulator(ir::Module& module) : module_(module), pair_(module.types.vector(Scalar::U32, 2)) {}

  void run() {
    first_operand_types_.resize(module_.values.size());
    ir::walk(module_, [&](ValueId id) {
      if (!module_[id].operands.empty()) first_operand_types_[id.index] = module_[module_[id].operands[0]].type;
    });
    for (ir::GlobalId id{0}; id.index < module_.globals.size(); ++id.index) {
      // One that is a vector by now is unused.
      const bool stays = module_[id].space == ir::Space::Uniform && module_[module_[id].type].count > 1;
      if (!stays) retype(module_, id, narrow(module_[id].type));
    }
    for (const ir::FunctionId id : ir::reached_functions(module_, module_.entry)) {
      ir::Function& function = module_[id];
      function.result = narrow(function.result);
      for (const ValueId parameter : function.parameters) module_[parameter].type = narrow(module_[parameter].type);
    }
    ir::rewrite(module_, [&](ir::Builder& builder, ValueId id) { return replace(builder, id); });
  }

 private:
  TypeId narrow(TypeId id) {
    const ir::Type& type = module_[id];
    if (is_wide(type)) return type.count == 1 ? pair_ : module_.types.array(pair_, type.count);
    if (type.is_scalar_or_vector() || type.kind == TypeKind::Void) return id;
    ir::Type changed = type;
    if (changed.element) changed.element = narrow(changed.element);
    for (ir::Member& member : changed.members) member.type = narrow(member.type);
    return module_.types.add(changed);
  }

  ValueId replace(ir::Builder& builder, ValueId id) {
    ir::Value& value = module_[id];
    for (ValueId& operand : value.operands) {
      const auto bits = module_.constant_bits(operand);
      if (!bits || !is_wide(module_.type_of(operand))) continue;
      operand = builder.construct(
          pair_, {builder.u32(static_cast<uint32_t>(*bits)), builder.u32(static_cast<uint32_t>(*bits >> 32))});
    }
    const TypeId declared = value.type;
    const ir::Type& result = module_[declared];
    value.type = narrow(declared);
    if (value.operands.empty()) return id;

    const ir::Type& first = module_[first_operand_types_[id.index]];
    if (!is_wide(result) && !is_wide(first)) return id;
    switch (value.op) {
      case Op::Construct:
        if (is_wide(result) && result.count == 1) return value.operands[0];
        if (is_wide(result)) value.operands.resize(result.count, ValueId{value.operands[0]});
        return id;
      case Op::Extract: return is_wide(first) ? component(builder, value, first.count) : id;
      case Op::Bitcast: return bitcast(builder, value, first, declared);
      case Op::Convert:
      case Op::Select: return by_components(builder, value, first, result);
      default: return ir::info(value.op).signature.empty() ? id : by_components(builder, value, first, result);
    }
  }

  /// An array takes only a constant index.
  ValueId component(ir::Builder& builder, const ir::Value& extract, uint32_t count) {
    const ValueId index = extract.operands[1];
    ValueId chosen = builder.extract(extract.operands[0], 0);
    for (uint32_t i = 1; i < count; ++i) {
      chosen = builder.select(builder.op(Op::Equal, {index, builder.u32(i)}), builder.extract(extract.operands[0], i),
                              chosen);
    }
    return chosen;
  }

  ValueId bitcast(ir::Builder& builder, const ir::Value& value, const ir::Type& from, TypeId to) {
    const ValueId operand = value.operands[0];
    if (is_wide(from) && is_wide(module_[to])) return operand;
    if (module_[value.type].is_scalar_or_vector() && module_.type_of(operand).is_scalar_or_vector()) {
      return builder.bitcast(value.type, operand);
    }
    // Two wide integers and four words.
    if (is_wide(from)) {
      std::vector<ValueId> words = to_words(builder, builder.extract(operand, 0));
      words.append_range(to_words(builder, builder.extract(operand, 1)));
      return from_words(builder, to, words);
    }
    const std::vector<ValueId> words = to_words(builder, operand);
    const ValueId low = builder.construct(pair_, {words[0], words[1]});
    return builder.construct(value.type, {low, builder.construct(pair_, {words[2], words[3]})});
  }

  ValueId by_components(ir::Builder& builder, const ir::Value& value, const ir::Type& first, const ir::Type& result) {
    polyfill::Writer writer(builder, pairs_.polyfills);
    std::vector<ValueId> components;
    for (uint32_t i = 0; i < result.count; ++i) {
      std::vector<polyfill::Expr> parts;
      parts.reserve(value.operands.size());
      for (const ValueId operand : value.operands)
        parts.emplace_back(result.count == 1 ? operand : builder.extract(operand, i));
      components.push_back(writer.build(value.op == Op::Select ? select(parts[0], parts[1], parts[2])
                                        : value.op == Op::Convert
                                            ? pairs_.convert(writer, result.scalar, first.scalar, parts[0])
                                            : pairs_.apply(writer, value.op, first.scalar, parts)));
    }
    return result.count == 1 ? components[0] : builder.construct(value.type, std::move(components));
  }

  ir::Module& module_;
  TypeId pair_;
  std::vector<TypeId> first_operand_types_;  ///< By instruction, as they were declared.
  polyfill::WordPairs pairs_;
};

}  // namespace

void emulate_int64(ir::Module& module) {
  bool any = false;
  for (TypeId type{0}; type.index < module.types.size(); ++type.index) any |= is_wide(module[type]);
  if (!any) return;
  keep_layouts(module);
  Int64Emulator(module).run();
}

}  // namespace spate::passes
