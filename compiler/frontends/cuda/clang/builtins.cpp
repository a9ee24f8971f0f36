// The part of Translator that knows the functions which Spate's headers declare with no body.

#include <algorithm>

#include <clang/Basic/Builtins.h>
#include <fmt/format.h>

#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {
namespace {

std::optional<std::string> text_of(const clang::Expr* expression) {
  const auto* literal = llvm::dyn_cast<clang::StringLiteral>(expression->IgnoreParenImpCasts());
  return literal != nullptr ? std::optional(literal->getBytes().str()) : std::nullopt;
}

}  // namespace

std::optional<Operand> Translator::builtin(const clang::CallExpr& call, const clang::FunctionDecl& callee) {
  if (callee.hasBody()) return std::nullopt;
  const std::string name = callee.getNameAsString();
  switch (callee.getBuiltinID()) {
    case clang::Builtin::BI__builtin_expect:
    case clang::Builtin::BI__builtin_assume_aligned: return value(call.getArg(0));
    case clang::Builtin::BI__builtin_assume:
    case clang::Builtin::BI__builtin_unreachable: return Operand{};
    default: break;
  }
  if (const auto reason = annotation(callee, "spate.refuse=")) {
    flow_.refuse(fmt::format("`{}` is not supported{}", name, *reason));
  }
  const auto exact = annotation(callee, "spate.exact=");
  const auto wanted = exact ? exact : annotation(callee, "spate.op=");
  if (!wanted && callee.getBuiltinID() != 0) flow_.refuse(fmt::format("`{}` is not supported", name));
  if (!wanted || unit_.is_users(callee.getFirstDecl()->getLocation())) return std::nullopt;
  if (*wanted == "warp_barrier") {
    discard(call.getArg(0));
    warp_barriers_.push_back(flow_.op(ir::Op::Barrier));
  } else if (*wanted == "copy_bytes") {
    copy_bytes(call);
  } else if (*wanted == "assert") {
    flow_.expect(number(call.getArg(0)), text_of(call.getArg(1)).value_or(""));
  } else if (*wanted == "print") {
    print(call);
    return Operand{flow_.i32(0)};
  } else {
    return instruction(call, ir::op_named(*wanted).value(), exact.has_value());
  }
  return Operand{};
}

Operand Translator::instruction(const clang::CallExpr& call, ir::Op op, bool exact) {
  const bool is_atomic = ir::info(op).is(ir::kAtomic);
  const Pointer target = is_atomic ? value(call.getArg(0)).pointer : Pointer{};
  std::vector<ir::ValueId> operands;
  for (unsigned i = is_atomic ? 1 : 0; i < call.getNumArgs(); ++i) operands.push_back(operand(call.getArg(i)));
  if (is_atomic) return {memory_.atomic(op, target, shapes_.of(call.getType()), operands)};
  if (!exact) return {flow_.op(op, operands)};
  // Not folded: `x + 0` would be, and Clang has seen to the constants.
  return {flow_.append({.op = op, .type = shapes_.of(call.getType()).type, .operands = operands, .exact = true})};
}

/// Each conversion prints its value in the checker's own way.
void Translator::print(const clang::CallExpr& call) {
  const std::optional<std::string> format = text_of(call.getArg(0));
  if (!format) flow_.refuse("`printf` needs a string literal for its format");
  ir::Value printed{.op = ir::Op::Print, .type = flow_.module.types.none()};
  const auto add_text = [&](std::string_view text) {
    for (const char letter : text)
      printed.name += letter == '}' && printed.name.ends_with('{') ? " }" : std::string{letter};
  };
  unsigned next = 1;
  for (size_t at = 0; at < format->size(); ++at) {
    const bool is_marked = (*format)[at] == '%';
    if (is_marked) ++at;
    if (!is_marked || (*format)[at] == '%') {
      add_text(format->substr(at, 1));
      continue;
    }
    at = std::min(format->find_first_not_of("+-# .0123456789hlzjt", at), format->size());
    if (next == call.getNumArgs()) flow_.refuse("`printf` has fewer arguments than its format asks for");
    const Expr* given = call.getArg(next++);
    if (const auto text = text_of(given)) {
      add_text(*text);
      continue;
    }
    if (shapes_.of(given->getType()).kind != Shape::Kind::Number)
      flow_.refuse("`printf` prints only numbers and literals");
    printed.operands.push_back(number(given));
    printed.name += "{}";
  }
  for (; next < call.getNumArgs(); ++next) discard(call.getArg(next));
  if (printed.name.ends_with('\n')) printed.name.pop_back();
  flow_.append(std::move(printed));
}

void Translator::copy_bytes(const clang::CallExpr& call) {
  constexpr uint64_t kLongestCopy = 4096;
  const std::optional<Operand> given = constant(call.getArg(2));
  const uint64_t size = given ? *flow_.module.constant_bits(given->value) : UINT64_MAX;
  if (size > kLongestCopy) flow_.refuse(fmt::format("`memcpy` needs a constant size, of at most {}", kLongestCopy));
  uint64_t alignment = size & -size;
  for (const Expr* side : {call.getArg(0), call.getArg(1)}) {
    const clang::Type* pointee = side->IgnoreParenImpCasts()->getType()->getPointeeOrArrayElementType();
    const bool is_typed = !pointee->isVoidType() && !pointee->isNullPtrType();
    alignment = std::min(alignment, is_typed ? shapes_.of_object(clang::QualType(pointee, 0)).alignment : 1);
  }
  const Pointer to = value(call.getArg(0)).pointer;
  const Pointer from = value(call.getArg(1)).pointer;
  if (size == 0) return;
  const Shape& shape = shapes_.bytes(size, alignment);
  memory_.store(to, shape, memory_.load(from, shape));
}

}  // namespace spate::cuda_frontend
