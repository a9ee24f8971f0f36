// The part of Translator that finds the places and the values of expressions.

#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>

#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {
namespace {

using llvm::dyn_cast;

/// Looks through the nodes that mean nothing when the code runs.
const clang::Expr* unwrap(const clang::Expr* expression) {
  const clang::Expr* inner = expression->IgnoreParens();
  if (const auto* full = dyn_cast<clang::FullExpr>(inner)) inner = full->getSubExpr();
  if (const auto* given = dyn_cast<clang::CXXDefaultArgExpr>(inner)) inner = given->getExpr();
  if (const auto* given = dyn_cast<clang::CXXDefaultInitExpr>(inner)) inner = given->getExpr();
  if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(inner)) inner = bound->getSubExpr();
  if (const auto* given = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(inner)) inner = given->getReplacement();
  if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(inner)) inner = rewritten->getSemanticForm();
  if (const auto* list = dyn_cast<clang::InitListExpr>(inner); list != nullptr && list->isTransparent()) {
    inner = list->getInit(0);
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(inner)) {
    const clang::CastKind kind = cast->getCastKind();
    if (kind == clang::CK_NoOp || kind == clang::CK_ConstructorConversion || kind == clang::CK_UserDefinedConversion) {
      if (cast->isGLValue() == cast->getSubExpr()->isGLValue()) inner = cast->getSubExpr();
    }
  }
  return inner == expression ? inner : unwrap(inner);
}

}  // namespace

Pointer Translator::place(const Expr* expression) {
  const Spot spot(*this, expression->getExprLoc());
  if (expression->containsErrors()) flow_.refuse("this depends on a declaration that has errors");
  expression = unwrap(expression);
  if (expression->isPRValue()) return add_object(expression, "", expression->getType(), expression);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(expression)) return place_of(*name->getDecl());
  if (const auto* access = dyn_cast<clang::ArraySubscriptExpr>(expression)) return subscript(*access);
  if (const auto* access = dyn_cast<clang::MemberExpr>(expression)) return member(*access);
  if (const auto* called = dyn_cast<clang::CallExpr>(expression)) return call(*called).pointer;
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expression)) {
    return add_object(temporary, "", temporary->getType(), temporary->getSubExpr());
  }
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression)) {
    return conditional(*choice, context_.getLValueReferenceType(choice->getType())).pointer;
  }
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(expression)) {
    if (operation->getOpcode() == clang::UO_Deref) return value(operation->getSubExpr()).pointer;
    if (operation->isIncrementDecrementOp()) return step(*operation).first;
  }
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expression)) {
    if (operation->isAssignmentOp()) return assign(*operation).first;
    if (operation->isCommaOp()) {
      discard(operation->getLHS());
      return place(operation->getRHS());
    }
  }
  if (const auto* converted = dyn_cast<clang::CastExpr>(expression)) {
    return to_base(*converted, place(converted->getSubExpr()));
  }
  refuse(*expression);
}

Operand Translator::value(const Expr* expression) {
  const Spot spot(*this, expression->getExprLoc());
  if (expression->containsErrors()) flow_.refuse("this depends on a declaration that has errors");
  if (auto known = constant(expression)) return *known;
  expression = unwrap(expression);
  const clang::QualType type = expression->getType();
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression)) return conditional(*choice, type);
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expression)) {
    if (!operation->isPtrMemOp()) return binary(*operation);
  }
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(expression)) {
    if (operation->getOpcode() != clang::UO_Deref) return unary(*operation);
  }
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expression)) {
    return value(temporary->getSubExpr());
  }
  if (expression->isGLValue()) return read(expression, place(expression));
  if (const auto* converted = dyn_cast<clang::CastExpr>(expression)) return cast(*converted);
  if (const auto* called = dyn_cast<clang::CallExpr>(expression)) return call(*called);
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(expression)) return closure(*lambda);
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expression)) return value(literal->getInitializer());
  if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(expression)) {
    return value(copy->getCommonExpr()->getSourceExpr());
  }
  if (llvm::isa<clang::CXXThisExpr>(expression)) return {.pointer = frame_->self};
  if (llvm::isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr, clang::CXXNullPtrLiteralExpr>(
          expression)) {
    return type->isVoidType() ? Operand{} : zero_operand(flow_, shapes_.of(type));
  }
  const auto* construction = dyn_cast<clang::CXXConstructExpr>(expression);
  if (construction != nullptr && construction->getConstructor()->isTrivial()) {
    return construction->getNumArgs() == 1 ? value(construction->getArg(0)) : zero_operand(flow_, shapes_.of(type));
  }
  const auto* list = dyn_cast<clang::InitListExpr>(expression);
  if (construction != nullptr || (list != nullptr && type->isUnionType())) {
    return memory_.load(add_object(expression, "", type, expression), shapes_.of(type));
  }
  if (list != nullptr) return aggregate(*list, list->inits(), list->getArrayFiller());
  if (const auto* items = dyn_cast<clang::CXXParenListInitExpr>(expression); items != nullptr && !type->isUnionType()) {
    return aggregate(*items, items->getInitExprs(), items->getArrayFiller());
  }
  refuse(*expression);
}

Operand Translator::argument(const Expr* expression, clang::QualType type) {
  return type->isReferenceType() ? Operand{.pointer = place(expression)} : value(expression);
}

void Translator::discard(const Expr* expression) {
  if (expression->isGLValue()) {
    place(expression);
  } else {
    value(expression);
  }
}

Operand Translator::read(const Expr* expression, const Pointer& from) {
  const Spot spot(*this, expression->getExprLoc());
  const clang::QualType type = expression->getType();
  if (memory_.is_visible(from)) {
    if (type.isVolatileQualified()) {
      flow_.refuse("`volatile` memory is not supported, as it orders nothing on other GPUs",
                   "put `__syncwarp()` or `__syncthreads()` between the accesses, or use atomics");
    }
    return memory_.load(from, shapes_.of_object(type));
  }
  return memory_.load(from, shapes_.of(type));
}

void Translator::write(const Expr* expression, const Pointer& to, const Operand& operand) {
  const Spot spot(*this, expression->getExprLoc());
  if (expression->getType().isVolatileQualified()) read(expression, to);
  memory_.store(to, shapes_.of_object(expression->getType()), operand);
}

/// Clang computes it, in the source's own types.
std::optional<Operand> Translator::constant(const Expr* expression) {
  const clang::QualType type = expression->getType();
  Expr::EvalResult result;
  if (!(type->isIntegralOrEnumerationType() || type->isRealFloatingType()) ||
      !expression->EvaluateAsRValue(result, context_) || result.HasSideEffects || result.HasUndefinedBehavior) {
    return std::nullopt;
  }
  const ir::TypeId held = shapes_.of(type).type;
  if (result.Val.isInt()) return Operand{flow_.constant(held, result.Val.getInt().extOrTrunc(64).getZExtValue())};
  if (!result.Val.isFloat()) return std::nullopt;
  llvm::APFloat real = result.Val.getFloat();
  bool is_rounded = false;
  if (is_double(type)) real.convert(llvm::APFloat::IEEEsingle(), llvm::APFloat::rmNearestTiesToEven, &is_rounded);
  return Operand{flow_.constant(held, real.bitcastToAPInt().getZExtValue())};
}

Pointer Translator::field_of(const Pointer& object, const clang::FieldDecl& field) {
  shapes_.of(context_.getCanonicalTagType(field.getParent()));
  return object.plus(static_cast<int64_t>(context_.getFieldOffset(&field) / 8));
}

Pointer Translator::member(const clang::MemberExpr& access) {
  const auto* field = dyn_cast<clang::FieldDecl>(access.getMemberDecl());
  if (field == nullptr) return place_of(*access.getMemberDecl());
  const Pointer at = field_of(access.isArrow() ? value(access.getBase()).pointer : place(access.getBase()), *field);
  return field->getType()->isReferenceType() ? memory_.load(at, shapes_.of(field->getType())).pointer : at;
}

Pointer Translator::subscript(const clang::ArraySubscriptExpr& access) {
  const Expr* base = access.getBase();
  if (!base->getType()->isPointerType()) shapes_.of(base->getType());
  const Pointer start = value(base).pointer;
  const clang::QualType whole = base->IgnoreParenImpCasts()->getType();
  const Shape* array = whole->isConstantArrayType() ? &shapes_.of(whole) : nullptr;
  const auto stride = static_cast<int64_t>(shapes_.of_object(access.getType()).size);
  return start.plus(flow_, number(access.getIdx()), stride, array);
}

/// Any other cast of a pointer or a place keeps the address.
Pointer Translator::to_base(const clang::CastExpr& cast, const Pointer& object) {
  if (cast.path_empty()) return object;
  const bool downwards = cast.getCastKind() == clang::CK_BaseToDerived;
  const clang::QualType type = downwards ? cast.getType() : cast.getSubExpr()->getType();
  const clang::QualType whole = type->isPointerType() ? type->getPointeeType() : type;
  shapes_.of(whole);
  const clang::CXXRecordDecl* derived = whole->getAsCXXRecordDecl();
  int64_t offset = 0;
  for (const clang::CXXBaseSpecifier* step : cast.path()) {
    const clang::CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
    offset += context_.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
    derived = base;
  }
  return object.plus(downwards ? -offset : offset);
}

Operand Translator::cast(const clang::CastExpr& cast) {
  const Expr* from = cast.getSubExpr();
  switch (cast.getCastKind()) {
    case clang::CK_NoOp:
    case clang::CK_LValueToRValue: return value(from);
    case clang::CK_ToVoid: discard(from); return {};
    case clang::CK_FloatingCast: return {to_number(flow_, shapes_.of(cast.getType()), number(from))};
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToBoolean:
    case clang::CK_IntegralToFloating:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingToBoolean: return {to_number(flow_, shapes_.of(cast.getType()), operand(from))};
    case clang::CK_FunctionToPointerDecay:
    case clang::CK_ArrayToPointerDecay: return {.pointer = place(from)};
    case clang::CK_NullToPointer: return {.pointer = {.roots = {kNull}}};
    case clang::CK_PointerToBoolean: return {memory_.is_set(value(from).pointer)};
    case clang::CK_BitCast:
      if (!cast.getType()->isPointerType()) break;
      [[fallthrough]];
    case clang::CK_BaseToDerived:
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: return {.pointer = to_base(cast, value(from).pointer)};
    case clang::CK_LValueToRValueBitCast: {
      const Shape& source = shapes_.of_object(from->getType());
      const Shape& result = shapes_.of_object(cast.getType());
      if (source.is_split() || result.is_split()) break;
      if (source.stored == source.held && result.stored == result.held && source.kind == Shape::Kind::Number &&
          result.kind == Shape::Kind::Number) {
        return {flow_.bitcast(result.type, number(from))};
      }
      return {
          from_units(flow_, result, to_units(flow_, source, number(from), unit_within(source.size & -source.size)))};
    }
    case clang::CK_PointerToIntegral:
    case clang::CK_IntegralToPointer:
      flow_.refuse("a cast between a pointer and an integer is not supported, as other targets have no addresses");
    default: break;
  }
  shapes_.of(cast.getType());
  flow_.refuse(fmt::format("this conversion ({}) is not supported", cast.getCastKindName()));
}

Operand Translator::conditional(const clang::ConditionalOperator& choice, clang::QualType type) {
  const ir::ValueId condition = number(choice.getCond());
  const Expr* yes = choice.getTrueExpr();
  const Expr* no = choice.getFalseExpr();
  if (const auto known = flow_.module.constant_bits(condition)) return argument(*known != 0 ? yes : no, type);
  if (type->isVoidType()) {
    flow_.when(condition, [&] { discard(yes); }, [&] { discard(no); });
    return {};
  }
  const Shape& shape = shapes_.of(type);
  if (!shape.is_split()) return {flow_.choose(condition, [&] { return number(yes); }, [&] { return number(no); })};
  const Pointer chosen = memory_.add_local(identify(&choice), "chosen", shape);
  flow_.when(
      condition, [&] { memory_.store(chosen, shape, argument(yes, type)); },
      [&] { memory_.store(chosen, shape, argument(no, type)); });
  return memory_.load(chosen, shape);
}

Operand Translator::aggregate(const Expr& list, llvm::ArrayRef<const Expr*> items, const Expr* filler) {
  constexpr uint64_t kLongestList = 1 << 16;
  const Shape& shape = shapes_.of(list.getType());
  const bool fills_with_zero = filler == nullptr || llvm::isa<clang::ImplicitValueInitExpr>(filler);
  if (shape.count > kLongestList) flow_.refuse(fmt::format("an initialiser has at most {} elements", kLongestList));
  if (items.empty() && fills_with_zero) return zero_operand(flow_, shape);
  std::vector<Operand> parts;
  for (uint32_t i = 0; i < shape.count; ++i) {
    const Expr* item = i < items.size() ? items[i] : filler;
    parts.push_back(item != nullptr ? value(item) : zero_operand(flow_, *shape.element));
  }
  if (const clang::CXXRecordDecl* record = list.getType()->getAsCXXRecordDecl()) {
    const std::vector<Shapes::Member> members = shapes_.members_of(*record);
    for (size_t i = 0; i < members.size(); ++i) {
      // A default value may read the members before it, which have no place yet.
      if (llvm::isa<clang::CXXDefaultInitExpr>(items[i]) && !items[i]->isEvaluatable(context_)) {
        flow_.refuse(fmt::format("the default value of `{}` must be constant, or be given here", members[i].name));
      }
      Operand part = argument(items[i], members[i].type);
      if (!members[i].is_empty) parts.push_back(std::move(part));
    }
  }
  return join_operands(flow_, shape, std::move(parts));
}

Operand Translator::closure(const clang::LambdaExpr& lambda) {
  return aggregate(lambda, {lambda.capture_init_begin(), lambda.capture_init_end()}, nullptr);
}

/// A constructor runs on the object itself, which it may point into.
void Translator::initialize(const Pointer& object, clang::QualType type, const Expr* initial) {
  const Shape& shape = shapes_.of(type);
  const Expr* inner = unwrap(initial);
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(inner))
    return construct(object, type, *construction);
  const auto* list = dyn_cast<clang::InitListExpr>(inner);
  if (list == nullptr || !type->isUnionType()) return memory_.store(object, shape, argument(initial, type));
  memory_.store(object, shape, zero_operand(flow_, shape));
  if (list->getNumInits() > 0) initialize(object, list->getInitializedFieldInUnion()->getType(), list->getInit(0));
}

}  // namespace spate::cuda_frontend
