// The part of Translator that inlines functions, constructors and lambdas.

#include <utility>

#include <clang/AST/ASTLambda.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {
namespace {

using llvm::dyn_cast;

constexpr uint32_t kMostValues = 200'000;
constexpr uint64_t kMostCalls = 10'000;

size_t count_returns(const clang::Stmt* statement) {
  if (statement == nullptr || llvm::isa<clang::Expr>(statement)) return 0;
  size_t count = llvm::isa<clang::ReturnStmt>(statement) ? 1 : 0;
  for (const clang::Stmt* inner : statement->children()) count += count_returns(inner);
  return count;
}

bool only_returns_last(const clang::FunctionDecl& function) {
  const auto* body = dyn_cast<clang::CompoundStmt>(function.getBody());
  const bool ends_in_return = body != nullptr && !body->body_empty() && llvm::isa<clang::ReturnStmt>(body->body_back());
  return count_returns(function.getBody()) == (ends_in_return ? 1U : 0U) &&
         (ends_in_return || function.getReturnType()->isVoidType());
}

}  // namespace

const clang::FunctionDecl& Translator::callee_of(const clang::CallExpr& call) {
  if (const clang::FunctionDecl* named = call.getDirectCallee()) return *named;
  const Pointer pointer = call.getCallee()->getType()->isPointerType() ? value(call.getCallee()).pointer : Pointer{};
  if (pointer.roots.size() != 1 || !functions_.contains(*pointer.roots.begin())) {
    flow_.refuse("a call through a pointer is supported only where it always leads to the same function",
                 "call each function under a condition of its own");
  }
  return *functions_.at(*pointer.roots.begin());
}

Operand Translator::call(const clang::CallExpr& call) {
  if (llvm::isa<clang::CUDAKernelCallExpr>(call)) refuse(call);
  const clang::FunctionDecl* callee = &callee_of(call);
  if (auto result = builtin(call, *callee)) return *result;

  llvm::ArrayRef<const Expr*> given(call.getArgs(), call.getNumArgs());
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const Expr* object = nullptr;
  if (const auto* through = dyn_cast<clang::CXXMemberCallExpr>(&call)) object = through->getImplicitObjectArgument();
  if (method != nullptr && llvm::isa<clang::CXXOperatorCallExpr>(call)) object = given.consume_front();
  const auto self = [&] {
    if (object == nullptr) return Pointer{};
    return object->getType()->isPointerType() ? value(object).pointer : place(object);
  };
  if (method != nullptr && method->isTrivial() && given.size() == 1) {
    const Operand assigned = value(given[0]);
    const Pointer target = self();
    const Spot spot(*this, object->getExprLoc());
    memory_.store(target, shapes_.of(method->getFunctionObjectParameterType()), assigned);
    return {.pointer = target};
  }
  // As for the built-in assignments, the right side comes first.
  if (const auto* operation = dyn_cast<clang::CXXOperatorCallExpr>(&call); operation && operation->isAssignmentOp()) {
    const std::vector<Operand> operands = arguments(*callee, given);
    return inline_call(call, *callee, self(), operands);
  }
  const Pointer target = self();
  return inline_call(call, *callee, target, arguments(*callee, given));
}

std::vector<Operand> Translator::arguments(const clang::FunctionDecl& callee, llvm::ArrayRef<const Expr*> given) {
  if (callee.isVariadic() || given.size() != callee.getNumParams()) {
    flow_.refuse(fmt::format("`{}` takes C's variable arguments, which is not supported", callee.getNameAsString()));
  }
  std::vector<Operand> operands;
  for (unsigned i = 0; i < given.size(); ++i) {
    const clang::QualType type = callee.getParamDecl(i)->getType();
    // Of Spate's headers, only the functions take a `double` for more than rounding it.
    const bool computes = is_double(type) && !llvm::isa<clang::CXXConstructorDecl>(callee);
    operands.push_back(computes ? Operand{operand(given[i])} : argument(given[i], type));
  }
  return operands;
}

void Translator::construct(const Pointer& object, clang::QualType type, const clang::CXXConstructExpr& construction) {
  const clang::CXXConstructorDecl& constructor = *construction.getConstructor();
  const Shape& shape = shapes_.of(type);
  if (construction.requiresZeroInitialization()) memory_.store(object, shape, zero_operand(flow_, shape));
  if (constructor.isTrivial()) {
    if (construction.getNumArgs() == 1) memory_.store(object, shape, value(construction.getArg(0)));
    return;
  }
  if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
    for (uint32_t i = 0; i < shape.count; ++i) {
      construct(object.plus(static_cast<int64_t>(shape.offset_of(i))), array->getElementType(), construction);
    }
    return;
  }
  const Spot spot(*this, construction.getExprLoc());
  inline_call(construction, constructor, object,
              arguments(constructor, {construction.getArgs(), construction.getNumArgs()}));
}

Operand Translator::inline_call(const Expr& site, const clang::FunctionDecl& callee, const Pointer& self,
                                const std::vector<Operand>& arguments) {
  const std::string name = callee.getNameAsString();
  const clang::FunctionDecl* definition = nullptr;
  const bool has_body = callee.hasBody(definition);
  require_sound(has_body ? *definition : callee);
  if (!has_body) {
    flow_.refuse(fmt::format("`{}` has no definition in this source", name), "include the file that defines it");
  }
  for (const Frame* outer = frame_; outer != nullptr; outer = outer->caller) {
    if (outer->function == definition) flow_.refuse(fmt::format("`{}` is recursive, which is not supported", name));
  }
  if (flow_.module.values.size() > kMostValues || ++calls_ > kMostCalls) {
    fail("once its calls are inlined, this kernel has more than {} instructions or {} calls", kMostValues, kMostCalls);
  }

  Frame frame{.function = definition, .caller = frame_, .id = identify(&site), .self = self};
  const Span from = flow_.span;
  frame_ = &frame;
  try {
    run_function(arguments);
  } catch (const SourceError& error) {
    constexpr size_t kMostNotes = 8;
    Diagnostic diagnostic = error.diagnostic();
    if (unit_.is_users(definition->getLocation()) && diagnostic.notes.size() < kMostNotes) {
      diagnostic.notes.push_back({from, fmt::format("in this call of `{}`", name)});
    }
    throw SourceError(std::move(diagnostic));
  }
  frame_ = frame.caller;
  return std::move(frame.result);
}

void Translator::run_function(const std::vector<Operand>& arguments) {
  const clang::FunctionDecl& function = *frame_->function;
  for (unsigned i = 0; i < arguments.size(); ++i) {
    const Spot spot(*this, function.getParamDecl(i)->getLocation());
    bind(*function.getParamDecl(i), arguments[i]);
  }
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) initialize_members(*constructor);
  if (clang::isLambdaCallOperator(&function)) bind_captures(*llvm::cast<clang::CXXMethodDecl>(function).getParent());
  if (frame_->caller == nullptr || only_returns_last(function)) return run(function.getBody());

  const clang::QualType type = function.getReturnType();
  if (!type->isVoidType()) frame_->result_place = memory_.add_local(identify(&function), "result", shapes_.of(type));
  flow_.region([&](ir::ValueId exit) {
    frame_->on_return = exit;
    run(function.getBody());
  });
  if (!type->isVoidType()) frame_->result = memory_.load(frame_->result_place, shapes_.of(type));
}

void Translator::bind_captures(const clang::CXXRecordDecl& closure) {
  const Pointer object = frame_->self;
  auto field = closure.field_begin();
  for (const clang::LambdaCapture& capture : closure.captures()) {
    Pointer at = field_of(object, **field);
    if (field->getType()->isReferenceType() || capture.getCaptureKind() == clang::LCK_This) {
      at = memory_.load(at, shapes_.of(field->getType())).pointer;
    }
    (capture.capturesThis() ? frame_->self : frame_->places[capture.getCapturedVar()]) = std::move(at);
    ++field;
  }
}

void Translator::initialize_members(const clang::CXXConstructorDecl& constructor) {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(constructor.getParent());
  for (const clang::CXXCtorInitializer* each : constructor.inits()) {
    const Spot spot(*this, each->getSourceLocation());
    if (!each->isAnyMemberInitializer()) {
      const clang::QualType type = each->getTypeSourceInfo()->getType();
      const int64_t offset =
          each->isBaseInitializer() ? layout.getBaseClassOffset(type->getAsCXXRecordDecl()).getQuantity() : 0;
      initialize(frame_->self.plus(offset), type, each->getInit());
      continue;
    }
    const clang::ValueDecl* member = each->getMember();
    if (member == nullptr) member = each->getIndirectMember();
    initialize(frame_->self.plus(static_cast<int64_t>(context_.getFieldOffset(member) / 8)), member->getType(),
               each->getInit());
  }
}

}  // namespace spate::cuda_frontend
