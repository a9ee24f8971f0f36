#include "spate/compiler/ir/builder.hpp"

#include <algorithm>
#include <bit>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/signature.hpp"

namespace spate::ir {
namespace {

ValueId build_literal(Builder& builder, const Literal& literal) {
  const TypeId type = builder.module.types.vector(literal.scalar, literal.count);
  const std::span bits = std::span(literal.bits).first(literal.count);
  if (std::ranges::count(bits, bits[0]) == literal.count) return builder.constant(type, bits[0]);
  std::vector<ValueId> parts;
  for (const uint64_t part : bits) parts.push_back(builder.constant(builder.module.types.part(type), part));
  return builder.append({.op = Op::Construct, .type = type, .operands = std::move(parts)});
}

ValueId fold_literals(Builder& builder, const Value& value) {
  const Module& module = builder.module;
  if (!can_evaluate(value.op)) return {};
  // Exact mode promises its own implementation's bits, which the host's library needn't give.
  if (info(value.op).is(kApproximate) && (value.exact || module.float_mode == FloatMode::Exact)) return {};
  std::array<Literal, 3> literals;
  for (size_t i = 0; i < value.operands.size(); ++i) {
    const auto literal = literal_of(module, value.operands[i]);
    if (!literal) return {};
    literals.at(i) = *literal;
  }
  const Type& type = module[value.type];
  return build_literal(builder,
                       evaluate(value.op, std::span(literals).first(value.operands.size()), type.scalar, type.count));
}

ValueId fold_extract(Builder& builder, const Value& value) {
  const Value& whole = builder.module[value.operands[0]];
  if (whole.op != Op::Construct) return {};
  if (whole.operands.empty()) return builder.zero(value.type);
  const auto index = builder.module.constant_bits(value.operands[1]);
  if (!index) return {};
  const Type& type = builder.module[whole.type];
  if (type.is_scalar_or_vector() && whole.operands.size() == 1 && *index < type.count) return whole.operands[0];
  return *index < whole.operands.size() ? whole.operands[*index] : ValueId{};
}

/// x + 0, x * 1 and their kin on integers, which unrolled loops are full of.
ValueId fold_identity(const Module& module, const Value& value) {
  const Type& type = module[value.type];
  if (value.operands.size() != 2 || type.kind != TypeKind::Scalar || !is_integer(type.scalar)) return {};
  const auto beside = [&](uint64_t neutral, bool commutes) -> ValueId {
    if (module.constant_bits(value.operands[1]) == neutral) return value.operands[0];
    if (commutes && module.constant_bits(value.operands[0]) == neutral) return value.operands[1];
    return {};
  };
  switch (value.op) {
    case Op::Add:
    case Op::Or:
    case Op::Xor: return beside(0, true);
    case Op::Subtract:
    case Op::ShiftLeft:
    case Op::ShiftRight: return beside(0, false);
    case Op::Multiply: return beside(1, true);
    case Op::Divide: return beside(1, false);
    default: return {};
  }
}

ValueId fold(Builder& builder, const Value& value) {
  const Module& module = builder.module;
  if (value.op == Op::Extract) return fold_extract(builder, value);
  if (value.op == Op::Construct && module[value.type].kind == TypeKind::Scalar) {
    return value.operands.empty() ? builder.zero(value.type) : value.operands[0];
  }
  constexpr std::array kConversions{Op::Convert, Op::Bitcast, Op::MatrixConvert, Op::TileConvert};
  if (std::ranges::contains(kConversions, value.op) && module[value.operands[0]].type == value.type) {
    return value.operands[0];
  }
  if (value.op == Op::Select) {
    if (const auto condition = module.constant_bits(value.operands[0])) return value.operands[*condition != 0 ? 1 : 2];
  }
  if (const ValueId folded = fold_literals(builder, value)) return folded;
  return fold_identity(module, value);
}

Value with_signature(Module& module, Op op, std::span<const ValueId> operands) {
  const OpInfo& about = info(op);
  if (about.signature.empty() || about.operands().size() != operands.size()) {
    bug("{} was built with {} operands", about.name, operands.size());
  }
  const Shape result = shape_of_letter(about.result(), generic_shape(module, operands));
  return {.op = op,
          .type = result.count == 0 ? module.types.none() : module.types.vector(result.scalar, result.count),
          .operands = {operands.begin(), operands.end()}};
}

}  // namespace

GlobalId Builder::add_global(Global global) {
  if (global.role == Role::Declared && global.space != Space::Workgroup && global.parameters.empty()) {
    uint32_t next = 0;
    for (const Global& earlier : module.globals) {
      for (const uint32_t parameter : earlier.parameters) next = std::max(next, parameter + 1);
    }
    global.parameters = {next};
  }
  global.pointer = module.values.add({.op = Op::Global,
                                      .type = module.types.pointer(global.space, global.type),
                                      .immediate = module.globals.size(),
                                      .name = global.name,
                                      .span = global.span});
  return module.globals.add(std::move(global));
}

FunctionId Builder::add_function(std::string name, const std::vector<Member>& parameters, TypeId result) {
  Function function{.name = std::move(name), .result = result, .body = add_block(), .span = span};
  for (const Member& parameter : parameters) {
    function.parameters.push_back(
        module.values.add({.op = Op::Parameter, .type = parameter.type, .name = parameter.name, .span = span}));
  }
  return module.functions.add(std::move(function));
}

void Builder::within(BlockId inner, const std::function<void()>& fill) {
  struct Restore {
    BlockId& current;
    BlockId outer;
    ~Restore() { current = outer; }
  } const restore{block, block};
  block = inner;
  if (fill) fill();
}

ValueId Builder::constant(TypeId type, uint64_t bits) {
  const Type& shape = module[type];
  if (shape.kind == TypeKind::Vector) return splat(constant(module.types.part(type), bits), shape.count);
  if (shape.kind != TypeKind::Scalar) bug("a constant of type {}", module.types.name(type));
  bits &= shape.scalar == Scalar::Bool ? 1 : UINT64_MAX >> (64 - (8 * bytes_of(shape.scalar)));
  ValueId& known = module.constants[{type, bits}];
  if (!known) known = module.values.add({.op = Op::Constant, .type = type, .immediate = bits});
  return known;
}

ValueId Builder::number(TypeId type, double value) {
  const Scalar scalar = module[type].scalar;
  if (!is_integer(scalar)) return constant(type, from_number(scalar, value));
  return constant(type, from_number(value < 0 ? Scalar::I64 : Scalar::U64, value));
}

ValueId Builder::integer(TypeId type, int64_t value) {
  const Literal wide{.scalar = Scalar::I64, .bits = {static_cast<uint64_t>(value)}};
  return constant(type, evaluate(Op::Convert, {&wide, 1}, module[type].scalar, 1).bits[0]);
}

ValueId Builder::u32(uint32_t value) { return constant(module.types.scalar(Scalar::U32), value); }
ValueId Builder::i32(int32_t value) { return integer(module.types.scalar(Scalar::I32), value); }
ValueId Builder::f32(float value) { return constant(module.types.scalar(Scalar::F32), std::bit_cast<uint32_t>(value)); }
ValueId Builder::boolean(bool value) { return constant(module.types.scalar(Scalar::Bool), value ? 1 : 0); }

ValueId Builder::zero(TypeId type) {
  return module[type].is_scalar_or_vector() ? constant(type, 0) : append({.op = Op::Construct, .type = type});
}

ValueId Builder::op(Op op, std::span<const ValueId> operands) {
  return fold_or_append(with_signature(module, op, operands));
}

ValueId Builder::native(Op op, std::initializer_list<ValueId> operands) {
  Value value = with_signature(module, op, operands);
  value.native = true;
  return fold_or_append(std::move(value));
}

ValueId Builder::variable(std::string name, TypeId type, ValueId initial) {
  Value value{.op = Op::Variable, .type = module.types.pointer(Space::Function, type), .name = std::move(name)};
  if (initial) value.operands = {initial};
  return append(std::move(value));
}

ValueId Builder::element(ValueId pointer, ValueId index) {
  const Type& from = module.type_of(pointer);
  const TypeId part = module.types.part(from.element, static_cast<uint32_t>(module.constant_bits(index).value_or(0)));
  return append({.op = Op::Element, .type = module.types.pointer(from.space, part), .operands = {pointer, index}});
}

ValueId Builder::load(ValueId pointer) {
  return append({.op = Op::Load, .type = module.type_of(pointer).element, .operands = {pointer}});
}

void Builder::store(ValueId pointer, ValueId value) {
  append({.op = Op::Store, .type = module.types.none(), .operands = {pointer, value}});
}

ValueId Builder::construct(TypeId type, std::vector<ValueId> parts) {
  return fold_or_append({.op = Op::Construct, .type = type, .operands = std::move(parts)});
}

ValueId Builder::splat(ValueId scalar, uint32_t count) {
  return construct(module.types.vector(module.type_of(scalar).scalar, count), {scalar});
}

ValueId Builder::extract(ValueId whole, ValueId index) {
  if (module.type_of(whole).kind == TypeKind::Scalar) return whole;
  const TypeId part =
      module.types.part(module[whole].type, static_cast<uint32_t>(module.constant_bits(index).value_or(0)));
  return fold_or_append({.op = Op::Extract, .type = part, .operands = {whole, index}});
}

ValueId Builder::extract(ValueId whole, uint32_t index) { return extract(whole, u32(index)); }

ValueId Builder::convert(Scalar to, ValueId value) {
  return fold_or_append(
      {.op = Op::Convert, .type = module.types.with_scalar(module[value].type, to), .operands = {value}});
}

ValueId Builder::bitcast(TypeId to, ValueId value) {
  return fold_or_append({.op = Op::Bitcast, .type = to, .operands = {value}});
}

ValueId Builder::select(ValueId condition, ValueId if_true, ValueId if_false) {
  return fold_or_append({.op = Op::Select, .type = module[if_true].type, .operands = {condition, if_true, if_false}});
}

ValueId Builder::call(FunctionId callee, std::vector<ValueId> arguments) {
  return append(
      {.op = Op::Call, .type = module[callee].result, .operands = std::move(arguments), .immediate = callee.index});
}

ValueId Builder::branch(ValueId condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  const ValueId made = append(
      {.op = Op::If, .type = module.types.none(), .operands = {condition}, .blocks = {add_block(), add_block()}});
  within(module[made].blocks[0], then);
  within(module[made].blocks[1], otherwise);
  return made;
}

ValueId Builder::loop(const std::function<void()>& body, const std::function<void()>& step) {
  const ValueId made = append({.op = Op::Loop, .type = module.types.none(), .blocks = {add_block(), add_block()}});
  within(module[made].blocks[0], body);
  within(module[made].blocks[1], step);
  return made;
}

void Builder::jump(Op op, ValueId result) {
  Value value{.op = op, .type = module.types.none()};
  if (result) value.operands = {result};
  append(std::move(value));
}

bool Builder::ended() const {
  const std::vector<ValueId>& values = module[block].values;
  return !values.empty() && info(module[values.back()].op).is(kJump);
}

ValueId Builder::append(Value value) {
  if (!block) bug("{} was built outside any block", info(value.op).name);
  if (value.span.file == nullptr) value.span = span;
  const ValueId made = module.values.add(std::move(value));
  module[block].values.push_back(made);
  return made;
}

ValueId Builder::fold_or_append(Value value) {
  const ValueId folded = fold(*this, value);
  return folded ? folded : append(std::move(value));
}

ValueId Builder::named(std::string name, ValueId value) {
  Value& target = module[value];
  if (target.op != Op::Constant && target.op != Op::Intrinsic && target.name.empty()) target.name = std::move(name);
  return value;
}

}  // namespace spate::ir
