#include <fmt/format.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/wgsl/printer.hpp"

namespace spate::targets::wgsl {
namespace {

using ir::Op;
using text::call;
using text::Expression;

/// The builtin function that takes an operation's operands as they are.
std::string_view function_name(Op op) {
  switch (op) {
    case Op::AtomicAdd: return "atomicAdd";
    case Op::AtomicMin: return "atomicMin";
    case Op::AtomicMax: return "atomicMax";
    case Op::AtomicAnd: return "atomicAnd";
    case Op::AtomicOr: return "atomicOr";
    case Op::AtomicXor: return "atomicXor";
    case Op::AtomicExchange: return "atomicExchange";
    case Op::Load:
    case Op::AtomicLoad: return "atomicLoad";
    case Op::Store: return "atomicStore";
    case Op::SubgroupAdd: return "subgroupAdd";
    case Op::SubgroupMin: return "subgroupMin";
    case Op::SubgroupMax: return "subgroupMax";
    case Op::SubgroupFirst: return "subgroupBroadcastFirst";
    case Op::SubgroupShuffle: return "subgroupShuffle";
    case Op::SubgroupShuffleXor: return "subgroupShuffleXor";
    case Op::SubgroupInclusiveAdd: return "subgroupInclusiveAdd";
    case Op::SubgroupExclusiveAdd: return "subgroupExclusiveAdd";
    case Op::SubgroupBallot: return "subgroupBallot";
    case Op::UnpackHalf2: return "unpack2x16float";
    case Op::PackHalf2: return "pack2x16float";
    case Op::Dot4U8: return "dot4U8Packed";
    case Op::Dot4I8: return "dot4I8Packed";
    case Op::CountOnes: return "countOneBits";
    case Op::LeadingZeros: return "countLeadingZeros";
    case Op::TrailingZeros: return "countTrailingZeros";
    case Op::ReverseBits: return "reverseBits";
    default: break;
  }
  const std::string_view name = ir::info(op).name;
  constexpr std::string_view kSameName =
      " all any abs min max floor ceil round trunc fma sqrt inverseSqrt dot pow exp exp2 log log2 sin cos tan asin acos"
      " atan atan2 sinh cosh tanh ";
  if (!text::is_listed(name, kSameName)) bug("{} reached the WGSL printer", name);
  return name;
}

/// Whether WGSL lets a scalar stand beside a vector.
bool broadcasts(Op op) {
  return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Divide || op == Op::Remainder;
}

}  // namespace

Expression Printer::operation(const ir::Value& value) {
  const auto operand = [&](size_t i) { return expression(value.operands[i]); };
  switch (value.op) {
    case Op::GlobalId:
    case Op::GroupId:
    case Op::GroupCount:
    case Op::LocalId:
    case Op::LocalIndex:
    case Op::SubgroupSize:
    case Op::SubgroupLane: return builtin_input(value.op);
    case Op::SubgroupId: return text::binary(builtin_input(Op::LocalIndex), "/", builtin_input(Op::SubgroupSize));
    case Op::Load: return load(value);
    case Op::Store:
      return is_atomic(value.operands[0]) ? atomic(value) : Expression{operand(0).text + " = " + operand(1).text};
    case Op::AtomicCompareExchange: return compare_exchange(value);
    case Op::Construct: return call(type_name(value.type), expressions(value.operands));
    case Op::Convert: return convert(value);
    case Op::Bitcast: return bitcast(value);
    case Op::Select: return call("select", {operand(2), operand(1), operand(0)});
    case Op::SubgroupShuffleXor:
      // WGSL's own needs one mask for the whole subgroup.
      if (module_.constant_bits(value.operands[1])) break;
      return call("subgroupShuffle", {operand(0), text::binary(builtin_input(Op::SubgroupLane), "^", operand(1))});
    case Op::All:
    case Op::Any:
    case Op::Dot:
      if (module_.type_of(value.operands[0]).count > 1) break;
      return value.op == Op::Dot ? text::binary(operand(0), "*", operand(1)) : operand(0);
    default:
      if (ir::info(value.op).is(ir::kAtomic)) return atomic(value);
      if (!text::symbol_of(value.op, Scalar::U32).empty()) return with_operator(value);
  }
  return call(function_name(value.op), expressions(value.operands));
}

Expression Printer::with_operator(const ir::Value& value) {
  const ir::Type& type = module_.type_of(value.operands[0]);
  std::vector<ir::ValueId> ids = value.operands;
  if (broadcasts(value.op)) {
    ir::ValueId& side = without_splat(ids[1]) != ids[1] ? ids[1] : ids[0];
    side = without_splat(side);
  }
  const text::Expressions operands = expressions(ids);
  std::string_view symbol = text::symbol_of(value.op, type.scalar);
  if (value.op == Op::Negate && type.scalar == Scalar::U32) return text::binary({"0u"}, "-", operands[0]);
  // Compilers make `!=` false for a NaN.
  if (value.op == Op::NotEqual && is_float(type.scalar) && module_.float_mode != FloatMode::Fast) {
    return text::unary("!", text::operate("==", operands));
  }
  if (type.count > 1 && (value.op == Op::And || value.op == Op::Or)) symbol = symbol.substr(0, 1);
  return text::operate(symbol, operands);
}

bool Printer::has_compound(const ir::Value& operation) const {
  const ir::Value& old = module_[operation.operands[0]];
  const Scalar scalar = module_[operation.type].scalar;
  return scalar != Scalar::Bool && !text::symbol_of(operation.op, scalar).empty() && old.op == Op::Load &&
         !is_atomic(old.operands[0]);
}

Expression Printer::compound_operand(const ir::Value& operation) {
  return expression(broadcasts(operation.op) ? without_splat(operation.operands[1]) : operation.operands[1]);
}

Expression Printer::convert(const ir::Value& value) {
  const auto involves = [&](Scalar scalar) {
    return module_[value.type].scalar == scalar || module_.type_of(value.operands[0]).scalar == scalar;
  };
  Expression operand = expression(value.operands[0]);
  // wgpu accepts a conversion between these two, and then fails to translate it.
  if (involves(Scalar::Bool) && involves(Scalar::F16)) {
    operand = call(type_name(module_.types.with_scalar(value.type, Scalar::F32)), {operand});
  }
  return call(type_name(value.type), {operand});
}

Expression Printer::bitcast(const ir::Value& value) {
  const ir::Type& from = module_.type_of(value.operands[0]);
  const ir::Type& to = module_[value.type];
  const auto cast = [&](ir::TypeId type, const Expression& x) {
    return call(fmt::format("bitcast<{}>", type_name(type)), {x});
  };
  const Expression operand = expression(value.operands[0]);
  if (from.count == to.count || options_.browser) return cast(value.type, operand);

  // wgpu can't change the number of components, so halves go through words.
  if (to.scalar == Scalar::F16) {
    const Expression words =
        from.scalar == Scalar::U32 ? operand : cast(module_.types.vector(Scalar::U32, from.count), operand);
    if (to.count == 2) return call("vec2h", {call("unpack2x16float", {words})});
    prelude_.define("unpack_vec4h", [] {
      return "fn unpack_vec4h(words: vec2u) -> vec4h {\n"
             "  return vec4h(vec4f(unpack2x16float(words.x), unpack2x16float(words.y)));\n}";
    });
    return call("unpack_vec4h", {words});
  }
  if (from.count == 4) {
    prelude_.define("pack_vec4h", [] {
      return "fn pack_vec4h(halves: vec4h) -> vec2u {\n"
             "  return vec2u(pack2x16float(vec2f(halves.xy)), pack2x16float(vec2f(halves.zw)));\n}";
    });
  }
  const Expression words =
      from.count == 4 ? call("pack_vec4h", {operand}) : call("pack2x16float", {call("vec2f", {operand})});
  return to.scalar == Scalar::U32 ? words : cast(value.type, words);
}

bool Printer::is_atomic(ir::ValueId pointer) const {
  const ir::Value& root = module_[ir::root_of(module_, pointer)];
  return root.op == Op::Global && uses_[root.global().index].atomic;
}

Expression Printer::address(ir::ValueId pointer) { return text::unary("&", expression(pointer)); }

Expression Printer::load(const ir::Value& value) {
  const ir::ValueId pointer = value.operands[0];
  if (options_.broadcast && pointer == module_[options_.broadcast].pointer) {
    return call("workgroupUniformLoad", {address(pointer)});
  }
  return is_atomic(pointer) ? atomic(value) : expression(pointer);
}

Expression Printer::atomic(const ir::Value& value) {
  text::Expressions arguments{address(value.operands[0])};
  if (value.operands.size() > 1) arguments.push_back(expression(value.operands[1]));
  return call(function_name(value.op), arguments);
}

/// Through a function for each array, as not every compiler takes a pointer to one as a parameter.
Expression Printer::compare_exchange(const ir::Value& value) {
  const ir::Value& place = module_[value.operands[0]];
  const ir::ValueId root = ir::root_of(module_, value.operands[0]);
  const std::string& name = exchanger_names_.at(module_[root].global());
  const bool indexed = place.op == Op::Element;
  prelude_.define(name, [&] {
    text::Names locals(+[](std::string_view) { return false; });
    const std::string& memory = name_of(root);
    locals.claim(memory, "");
    const std::string index = locals.claim("index", "");
    return fmt::format(
        "fn {name}({parameter}{expected}: {type}, {value}: {type}) -> {type} {{\n"
        "  var {result} = atomicCompareExchangeWeak(&{place}, {expected}, {value});\n"
        "  while !{result}.exchanged && {result}.old_value == {expected} {{\n"
        "    {result} = atomicCompareExchangeWeak(&{place}, {expected}, {value});\n"
        "  }}\n"
        "  return {result}.old_value;\n}}",
        fmt::arg("name", name), fmt::arg("parameter", indexed ? index + ": u32, " : ""),
        fmt::arg("place", indexed ? fmt::format("{}[{}]", memory, index) : memory),
        fmt::arg("type", type_name(value.type)), fmt::arg("expected", locals.claim("expected", "")),
        fmt::arg("value", locals.claim("value", "")), fmt::arg("result", locals.claim("result", "")));
  });
  text::Expressions arguments = expressions(std::span(value.operands).subspan(1));
  if (indexed) arguments.insert(arguments.begin(), expression(place.operands[1]));
  return call(name, arguments);
}

void Printer::effect(const ir::Value& value) {
  if (value.op == Op::Barrier) {
    if (barriers_order_buffers_) line("storageBarrier();");
    line("workgroupBarrier();");
  } else {
    const bool must_use = value.op == Op::AtomicLoad || ir::info(value.op).is(ir::kSubgroup);
    line(fmt::format("{}{};", must_use ? "_ = " : "", operation(value).text));
  }
}

}  // namespace spate::targets::wgsl
