// The part of Translator that applies the built-in operators.

#include <fmt/format.h>

#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Op;
using ir::ValueId;

std::optional<Op> op_of(clang::BinaryOperatorKind kind) {
  switch (kind) {
    case clang::BO_Add: return Op::Add;
    case clang::BO_Sub: return Op::Subtract;
    case clang::BO_Mul: return Op::Multiply;
    case clang::BO_Div: return Op::Divide;
    case clang::BO_Rem: return Op::Remainder;
    case clang::BO_And: return Op::And;
    case clang::BO_Or: return Op::Or;
    case clang::BO_Xor: return Op::Xor;
    case clang::BO_Shl: return Op::ShiftLeft;
    case clang::BO_Shr: return Op::ShiftRight;
    case clang::BO_EQ: return Op::Equal;
    case clang::BO_NE: return Op::NotEqual;
    case clang::BO_LT: return Op::Less;
    case clang::BO_LE: return Op::LessEqual;
    case clang::BO_GT: return Op::Greater;
    case clang::BO_GE: return Op::GreaterEqual;
    default: return std::nullopt;
  }
}

/// Whether a `double` is sure to be a `float` too. One operation on two such, rounded to `float`, is `float`'s own.
bool is_really_float(const clang::Expr* expression, const clang::ASTContext& context) {
  expression = expression->IgnoreParens();
  if (!is_double(expression->getType())) return true;
  if (llvm::APFloat real(0.0); expression->EvaluateAsFloat(real, context)) {
    bool is_rounded = false;
    real.convert(llvm::APFloat::IEEEsingle(), llvm::APFloat::rmNearestTiesToEven, &is_rounded);
    return !is_rounded;
  }
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(expression)) {
    return is_really_float(choice->getTrueExpr(), context) && is_really_float(choice->getFalseExpr(), context);
  }
  if (const auto* sign = llvm::dyn_cast<clang::UnaryOperator>(expression)) {
    return is_really_float(sign->getSubExpr(), context);
  }
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(expression);
  return cast != nullptr && cast->getSubExpr()->getType()->isRealFloatingType() &&
         is_really_float(cast->getSubExpr(), context);
}

}  // namespace

ValueId Translator::operand(const Expr* expression) {
  if (!expression->containsErrors() && !is_really_float(expression, context_)) {
    const Spot spot(*this, expression->getExprLoc());
    // Once a line is enough.
    const bool is_told = std::ranges::any_of(diagnostics_.all(), [&](const Diagnostic& told) {
      return told.span.file == flow_.span.file && told.span.line == flow_.span.line;
    });
    if (!is_told) {
      diagnostics_.report({.severity = Severity::Warning,
                           .span = flow_.span,
                           .message = "this `double` is computed as a `float`, so the result may differ from nvcc's",
                           .help = "end the literals in `f`"});
    }
  }
  return number(expression);
}

ValueId Translator::arithmetic(clang::BinaryOperatorKind kind, ValueId left, ValueId right) {
  const std::optional<Op> op = op_of(kind);
  if (!op) flow_.refuse(fmt::format("`{}` is not supported", clang::BinaryOperator::getOpcodeStr(kind).str()));
  if (op == Op::ShiftLeft || op == Op::ShiftRight) right = flow_.convert(Scalar::U32, right);
  return flow_.op(*op, {left, right});
}

Pointer Translator::advance(const Pointer& pointer, clang::QualType type, ValueId index, bool backwards) {
  const clang::QualType pointee = type->getPointeeType();
  const auto stride = static_cast<int64_t>(pointee->isVoidType() ? 1 : shapes_.of_object(pointee).size);
  return pointer.plus(flow_, index, backwards ? -stride : stride);
}

Operand Translator::unary(const clang::UnaryOperator& operation) {
  const Expr* inner = operation.getSubExpr();
  if (operation.isIncrementDecrementOp()) return step(operation).second;
  shapes_.of(operation.getType());
  switch (operation.getOpcode()) {
    case clang::UO_AddrOf: return {.pointer = place(inner)};
    case clang::UO_Plus: return value(inner);
    case clang::UO_Minus: return {flow_.op(Op::Negate, {number(inner)})};
    case clang::UO_Not:
    case clang::UO_LNot: return {flow_.op(Op::Not, {number(inner)})};
    default: refuse(operation);
  }
}

std::pair<Pointer, Operand> Translator::step(const clang::UnaryOperator& operation) {
  const Expr* target = operation.getSubExpr();
  const clang::QualType type = target->getType();
  Pointer at = place(target);
  Operand before = read(target, at);
  Operand after;
  if (type->isPointerType()) {
    after.pointer = advance(before.pointer, type, flow_.u32(1), operation.isDecrementOp());
  } else {
    const Shape& shape = shapes_.of(type);
    const Op op = operation.isDecrementOp() ? Op::Subtract : Op::Add;
    after.value = to_number(flow_, shape, flow_.op(op, {before.value, flow_.integer(shape.type, 1)}));
  }
  write(target, at, after);
  return {std::move(at), std::move(operation.isPostfix() ? before : after)};
}

std::pair<Pointer, Operand> Translator::assign(const clang::BinaryOperator& operation) {
  const Expr* target = operation.getLHS();
  const clang::QualType type = target->getType();
  const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&operation);
  Operand result = compound != nullptr ? Operand{operand(operation.getRHS())} : value(operation.getRHS());
  Pointer at = place(target);
  if (compound != nullptr) {
    const auto kind = clang::BinaryOperator::getOpForCompoundAssignment(operation.getOpcode());
    const Operand before = read(target, at);
    if (type->isPointerType()) {
      result = {.pointer = advance(before.pointer, type, result.value, kind == clang::BO_Sub)};
    } else {
      const ValueId widened = flow_.convert(shapes_.of(compound->getComputationLHSType()).held, before.value);
      result = {to_number(flow_, shapes_.of(type), arithmetic(kind, widened, result.value))};
    }
  }
  write(target, at, result);
  return {std::move(at), std::move(result)};
}

Operand Translator::on_pointers(const clang::BinaryOperator& operation) {
  const clang::BinaryOperatorKind kind = operation.getOpcode();
  const clang::QualType type = operation.getLHS()->getType();
  const Operand left = value(operation.getLHS());
  const Operand right = value(operation.getRHS());
  if (left.value) return {.pointer = advance(right.pointer, operation.getType(), left.value, false)};
  if (right.value) return {.pointer = advance(left.pointer, type, right.value, kind == clang::BO_Sub)};
  if (operation.isEqualityOp()) {
    const ValueId equal = memory_.are_equal(left.pointer, right.pointer);
    return {kind == clang::BO_EQ ? equal : flow_.op(Op::Not, {equal})};
  }
  if (kind != clang::BO_Sub) return {arithmetic(kind, memory_.order(left.pointer, right.pointer), flow_.i32(0))};
  const uint64_t stride = advance({}, type, flow_.u32(1), false).offset.granule();
  return {memory_.distance(left.pointer, right.pointer, std::max<uint64_t>(stride, 1))};
}

Operand Translator::binary(const clang::BinaryOperator& operation) {
  const Expr* left = operation.getLHS();
  const Expr* right = operation.getRHS();
  if (operation.isAssignmentOp()) return assign(operation).second;
  if (operation.isCommaOp()) {
    discard(left);
    return value(right);
  }
  if (operation.isLogicalOp()) {
    const bool is_or = operation.getOpcode() == clang::BO_LOr;
    const Flow::Maker decided = [&] { return flow_.boolean(is_or); };
    const Flow::Maker second = [&] { return number(right); };
    return {flow_.choose(number(left), is_or ? decided : second, is_or ? second : decided)};
  }
  if (shapes_.of(left->getType()).is_split() || shapes_.of(right->getType()).is_split()) return on_pointers(operation);
  const ValueId first = operand(left);
  return {arithmetic(operation.getOpcode(), first, operand(right))};
}

}  // namespace spate::cuda_frontend
