#include <algorithm>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/cuda/library.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::Shape;
using text::call;
using text::Expression;
using text::Expressions;

constexpr Shape kWord{Scalar::U32, 1};
constexpr Shape kHalfPair{Scalar::F16, 2};

/// How each mode writes an operation on floats. An empty name falls back to `plain`, and that to the operator.
/// A name with a dot is a PTX instruction.
struct FloatFunction {
  Op op;
  std::string_view plain;
  std::string_view exact;
  std::string_view fast;
};
constexpr FloatFunction kFloatFunctions[] = {
    {Op::Add, "", "__fadd_rn", ""},
    {Op::Subtract, "", "__fsub_rn", ""},
    {Op::Multiply, "", "__fmul_rn", ""},
    {Op::Divide, "", "__fdiv_rn", "__fdividef"},
    {Op::Remainder, "fmodf", "", ""},
    {Op::Fma, "fmaf", "__fmaf_rn", ""},
    {Op::Sqrt, "sqrtf", "__fsqrt_rn", "sqrt.approx.ftz.f32"},
    {Op::InverseSqrt, "rsqrtf", "", "rsqrt.approx.ftz.f32"},
    {Op::Abs, "fabsf", "", ""},
    {Op::Min, "fminf", "", ""},
    {Op::Max, "fmaxf", "", ""},
    {Op::Floor, "floorf", "", ""},
    {Op::Ceil, "ceilf", "", ""},
    {Op::Round, "rintf", "", ""},
    {Op::Trunc, "truncf", "", ""},
    {Op::Pow, "powf", "", "__powf"},
    {Op::Exp, "expf", "", ""},
    {Op::Exp2, "exp2f", "", "ex2.approx.ftz.f32"},
    {Op::Log, "logf", "", "__logf"},
    {Op::Log2, "log2f", "", "__log2f"},
    {Op::Sin, "sinf", "", "__sinf"},
    {Op::Cos, "cosf", "", "__cosf"},
    {Op::Tan, "tanf", "", "__tanf"},
    {Op::Asin, "asinf", "", ""},
    {Op::Acos, "acosf", "", ""},
    {Op::Atan, "atanf", "", ""},
    {Op::Atan2, "atan2f", "", ""},
    {Op::Sinh, "sinhf", "", ""},
    {Op::Cosh, "coshf", "", ""},
    {Op::Tanh, "tanhf", "", "tanh.approx.f32"},
    {Op::Erf, "erff", "", ""},
};

std::string_view float_function(Op op, FloatMode mode) {
  const auto* found = std::ranges::find(kFloatFunctions, op, &FloatFunction::op);
  if (found == std::end(kFloatFunctions)) return {};
  const std::string_view special = mode == FloatMode::Exact ? found->exact : mode == FloatMode::Fast ? found->fast : "";
  return special.empty() ? found->plain : special;
}

/// The instruction on halves, with no type; empty when the operation goes through floats.
std::string half_opcode(const Operation& operation) {
  const std::string rounding = operation.mode == FloatMode::Exact ? ".rn" : "";
  switch (operation.op) {
    case Op::Add: return "add" + rounding;
    case Op::Subtract: return "sub" + rounding;
    case Op::Multiply: return "mul" + rounding;
    case Op::Fma: return "fma.rn";
    default: return {};
  }
}

bool can_overflow(Op op) {
  return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Negate || op == Op::ShiftLeft ||
         op == Op::Abs;
}

/// The shape that an operation is about: a select's result, or else its first operand.
Shape subject_of(const Operation& operation) {
  return operation.op == Op::Select ? operation.result : operation.operands[0];
}

/// Whether the operation's meaning in exact mode has a name apart from the usual one.
bool is_rounded_apart(const Operation& operation) {
  return is_float(subject_of(operation).scalar) &&
         float_function(operation.op, operation.mode) != float_function(operation.op, FloatMode::Default) &&
         operation.mode == FloatMode::Exact;
}

Operation with_shapes(Operation operation, const std::function<Shape(Shape)>& change) {
  operation.result = change(operation.result);
  for (Shape& shape : operation.operands) shape = change(shape);
  return operation;
}

Expression with_operator(const Operation& operation, const Expressions& operands) {
  const std::string_view symbol = text::symbol_of(operation.op, operation.operands[0].scalar);
  if (symbol.empty()) bug("{} reached the CUDA printer", ir::info(operation.op).name);
  return text::operate(symbol, operands);
}

}  // namespace

bool Library::has_operator(const Operation& operation) {
  const Shape subject = subject_of(operation);
  if (text::symbol_of(operation.op, subject.scalar).empty() || is_rounded_apart(operation)) return false;
  if (subject.count > 1 || subject.scalar == Scalar::F16) return true;
  if (subject.scalar == Scalar::F32) return float_function(operation.op, operation.mode).empty();
  return !is_signed(subject.scalar) || !can_overflow(operation.op);
}

Expression Library::apply(const Operation& operation, const Expressions& operands) {
  const Shape first = operation.operands[0];
  switch (operation.op) {
    case Op::Bitcast: return reinterpret(operation.result, first, operands[0]);
    case Op::UnpackHalf2:
      return apply({Op::Convert, operation.result, {kHalfPair}}, {bit_cast(kHalfPair, operands[0])});
    case Op::PackHalf2: return bit_cast(kWord, apply({Op::Convert, kHalfPair, {first}}, operands));
    case Op::SubgroupBallot: return across_lanes(operation, operands);
    case Op::Select:
      if (first.count == 1) return text::conditional(operands[0], operands[1], operands[2]);
      break;
    default: break;
  }
  if (operation.result.count > 1) return on_vectors(operation, operands);
  if (operation.op == Op::Convert) return convert(operation.result.scalar, first.scalar, operands[0]);
  if (first.scalar == Scalar::F16) return on_halves(operation, operands);
  if (ir::info(operation.op).is(ir::kSubgroup)) return across_lanes(operation, operands);
  return first.scalar == Scalar::F32 ? on_floats(operation, operands) : on_integers(operation, operands);
}

Expression Library::call_lifted(const Operation& operation, const Expressions& operands, const Body& body) {
  if (has_operator(operation)) {
    // An overloaded && would read as if it skipped its right side.
    std::string_view symbol = text::symbol_of(operation.op, operation.operands[0].scalar);
    if (operation.op == Op::And || operation.op == Op::Or) symbol = symbol.substr(0, 1);
    define(fmt::format("operator{}", symbol), operation, body);
    return text::operate(symbol, operands);
  }
  const std::string_view verb = operation.op == Op::Convert ? "to" : ir::info(operation.op).name;
  const bool pinned = operation.mode == FloatMode::Exact && is_float(subject_of(operation).scalar) &&
                      !float_function(operation.op, FloatMode::Exact).empty();
  return call_helper(fmt::format("{}_{}{}", verb, pinned ? "rn_" : "", type_name(operation.result)), operation,
                     operands, body);
}

std::string Library::instruction(std::string_view opcode, const Operation& operation, const Expressions& parameters) {
  const auto in_register = [&](Shape shape, const Expression& value, std::string_view access) {
    if (shape.count == 2) return fmt::format("\"{}r\"({})", access, bit_cast(kWord, value).text);
    return shape.scalar == Scalar::F16 ? fmt::format("\"{}h\"({}.bits)", access, value.text)
                                       : fmt::format("\"{}f\"({})", access, value.text);
  };
  std::string slots = "%0";
  std::vector<std::string> inputs;
  for (size_t i = 0; i < parameters.size(); ++i) {
    slots += fmt::format(", %{}", i + 1);
    inputs.push_back(in_register(operation.operands[i], parameters[i], ""));
  }
  const bool pair = operation.result.count == 2;
  const Expression result{"result"};
  return fmt::format("{} result;\n  asm(\"{} {};\" : {} : {});\n  return {};",
                     type_name(pair ? kWord : operation.result), opcode, slots,
                     pair ? "\"=r\"(result)" : in_register(operation.result, result, "="), fmt::join(inputs, ", "),
                     pair ? bit_cast(kHalfPair, result).text : result.text);
}

Expression Library::on_vectors(const Operation& operation, const Expressions& operands) {
  const uint32_t count = operation.result.count;
  const bool in_pairs = operation.result.scalar == Scalar::F16 && count != 3 && !half_opcode(operation).empty() &&
                        std::ranges::all_of(operation.operands, [&](Shape shape) { return shape.count == count; });
  return call_lifted(operation, operands, [&](const Expressions& parameters) {
    if (in_pairs && count == 2) return instruction(half_opcode(operation) + ".f16x2", operation, parameters);
    const uint32_t step = in_pairs ? 2 : 1;
    const Operation piece = with_shapes(operation, [&](Shape shape) { return Shape{shape.scalar, step}; });
    Expressions results;
    for (uint32_t at = 0; at < count; at += step) {
      Expressions parts = parameters;
      for (size_t i = 0; i < parts.size(); ++i) {
        if (operation.operands[i].count == 1) continue;
        parts[i] = text::member(parameters[i], text::component_name(at));
        if (!in_pairs) continue;
        parts[i] = {fmt::format("{}{{{}, {}.{}}}", type_name(kHalfPair), parts[i].text, parameters[i].text,
                                text::component_name(at + 1))};
      }
      results.push_back(apply(piece, parts));
    }
    if (!in_pairs) return fmt::format("return {{{}}};", text::comma_separated(results));
    return fmt::format("const vec2h low = {}, high = {};\n  return {{low.x, low.y, high.x, high.y}};", results[0].text,
                       results[1].text);
  });
}

Expression Library::on_halves(const Operation& operation, const Expressions& operands) {
  return call_lifted(operation, operands, [&](const Expressions& parameters) {
    if (!half_opcode(operation).empty()) return instruction(half_opcode(operation) + ".f16", operation, parameters);
    Expressions widened = parameters;
    for (size_t i = 0; i < widened.size(); ++i) {
      if (operation.operands[i].scalar == Scalar::F16) widened[i] = convert(Scalar::F32, Scalar::F16, parameters[i]);
    }
    const Operation wide =
        with_shapes(operation, [](Shape shape) { return shape.scalar == Scalar::F16 ? Shape{Scalar::F32, 1} : shape; });
    return fmt::format("return {};", convert(operation.result.scalar, wide.result.scalar, apply(wide, widened)).text);
  });
}

Expression Library::on_floats(const Operation& operation, const Expressions& operands) {
  // __expf spends three more instructions on subnormal results.
  if (operation.op == Op::Exp && operation.mode == FloatMode::Fast) {
    const Expression power = text::binary(operands[0], "*", text::float_literal(std::numbers::log2e_v<float>, "f"));
    return on_floats({Op::Exp2, operation.result, operation.operands, operation.mode}, {power});
  }
  const std::string_view function = float_function(operation.op, operation.mode);
  if (function.empty()) return with_operator(operation, operands);
  if (!function.contains('.')) return call(function, operands);
  return call_helper(fmt::format("approximate_{}", ir::info(operation.op).name), operation, operands,
                     [&](const Expressions& parameters) { return instruction(function, operation, parameters); });
}

Expression Library::on_integers(const Operation& operation, const Expressions& operands) {
  const Scalar scalar = operation.operands[0].scalar;
  if (is_signed(scalar) && can_overflow(operation.op)) return wrapping(operation, operands);
  const auto as = [&](Scalar to, Scalar from, const Expression& value) { return convert(to, from, value); };
  const auto reversed = [&] { return call("__brev", {as(Scalar::U32, scalar, operands[0])}); };
  switch (operation.op) {
    case Op::Abs: return operands[0];
    case Op::Negate: return text::binary(constant(scalar, 0), "-", operands[0]);
    case Op::Min:
    case Op::Max: return call(ir::info(operation.op).name, operands);
    case Op::CountOnes: return as(scalar, Scalar::I32, call("__popc", {as(Scalar::U32, scalar, operands[0])}));
    case Op::LeadingZeros: return as(scalar, Scalar::I32, call("__clz", {as(Scalar::I32, scalar, operands[0])}));
    case Op::TrailingZeros: return as(scalar, Scalar::I32, call("__clz", {as(Scalar::I32, Scalar::U32, reversed())}));
    case Op::ReverseBits: return as(scalar, Scalar::U32, reversed());
    case Op::Dot4U8:
    case Op::Dot4I8: {
      const Scalar sum = operation.result.scalar;
      return call("__dp4a", {as(sum, scalar, operands[0]), as(sum, scalar, operands[1]), constant(sum, 0)});
    }
    default: return with_operator(operation, operands);
  }
}

/// Signed overflow is undefined in C++, so it is done unsigned.
Expression Library::wrapping(const Operation& operation, const Expressions& operands) {
  const Scalar scalar = operation.result.scalar;
  const Scalar bits = scalar == Scalar::I32 ? Scalar::U32 : Scalar::U64;
  const std::string name = fmt::format("wrapping_{}", ir::info(operation.op).name);
  return call_helper(name, operation, operands, [&](const Expressions& parameters) {
    if (operation.op == Op::Abs) {
      return fmt::format("return a < 0 ? {} : a;",
                         wrapping({Op::Negate, operation.result, operation.operands}, parameters).text);
    }
    Expressions parts = parameters;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (operation.operands[i].scalar == scalar) parts[i] = convert(bits, scalar, parts[i]);
    }
    const Operation plain =
        with_shapes(operation, [&](Shape shape) { return shape.scalar == scalar ? Shape{bits, 1} : shape; });
    return fmt::format("return {};", convert(scalar, bits, on_integers(plain, parts)).text);
  });
}

Expression Library::convert(Scalar to, Scalar from, const Expression& value) {
  if (to == from) return value;
  if (from == Scalar::F16 || to == Scalar::F16) {
    if (from != Scalar::F32 && to != Scalar::F32) return convert(to, Scalar::F32, convert(Scalar::F32, from, value));
    const Operation operation{Op::Convert, {to, 1}, {{from, 1}}};
    return call_helper("to_" + type_name({to, 1}), operation, {value}, [&](const Expressions& parameters) {
      return instruction(to == Scalar::F16 ? "cvt.rn.f16.f32" : "cvt.f32.f16", operation, parameters);
    });
  }
  if (from != Scalar::F32 || to == Scalar::Bool) return call(type_name({to, 1}), {value});
  switch (to) {
    case Scalar::I32: return call("__float2int_rz", {value});
    case Scalar::I64: return call("__float2ll_rz", {value});
    case Scalar::U64: return call("__float2ull_rz", {value});
    default: return convert(to, Scalar::U32, call("__float2uint_rz", {value}));
  }
}

Expression Library::reinterpret(Shape to, Shape from, const Expression& value) {
  if (to.count > 1 || from.count > 1 || to.scalar == Scalar::F16 || from.scalar == Scalar::F16)
    return bit_cast(to, value);
  if (to.scalar == Scalar::F32) return call(from.scalar == Scalar::I32 ? "__int_as_float" : "__uint_as_float", {value});
  if (from.scalar == Scalar::F32) return call(to.scalar == Scalar::I32 ? "__float_as_int" : "__float_as_uint", {value});
  return convert(to.scalar, from.scalar, value);
}

}  // namespace spate::targets::cuda
