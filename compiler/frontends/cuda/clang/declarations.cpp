// The part of Translator that gives parameters and variables their memory.

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {

using llvm::dyn_cast;

std::optional<std::string> annotation(const clang::Decl& declaration, std::string_view prefix) {
  for (const auto* attribute : declaration.specific_attrs<clang::AnnotateAttr>()) {
    if (attribute->getAnnotation().starts_with(prefix)) return attribute->getAnnotation().substr(prefix.size()).str();
  }
  return std::nullopt;
}

Translator::Spot::Spot(Translator& translator, clang::SourceLocation place)
    : flow_(translator.flow_), outer_(flow_.span) {
  if (translator.unit_.is_users(place)) flow_.span = translator.unit_.span_of(place);
}

Translator::Translator(Unit& unit, const Job& job, ir::Module& module, Survey& survey, Diagnostics& diagnostics)
    : unit_(unit),
      context_(unit.context()),
      job_(job),
      survey_(survey),
      diagnostics_(diagnostics),
      flow_(module, job.kernel->getNameAsString(), module.span),
      shapes_(context_, flow_),
      memory_(flow_, survey) {}

void Translator::translate() {
  Frame frame{.function = job_.kernel};
  frame_ = &frame;
  require_sound(*job_.kernel);
  std::vector<Operand> given;
  flow_.in_prologue([&] {
    for (const clang::ParmVarDecl* each : job_.kernel->parameters()) {
      const Spot spot(*this, each->getLocation());
      const std::string name = each->getName().empty() ? fmt::format("arg{}", given.size()) : each->getNameAsString();
      given.push_back(parameter(name, each->getType()));
    }
  });
  run_function(given);
  flow_.finish();
  frame_ = nullptr;
}

void Translator::require_sound(const clang::Decl& declaration) {
  std::vector<Diagnostic> errors = unit_.errors_in(declaration);
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) {
    if (const auto* pattern = function->getTemplateInstantiationPattern(); pattern != nullptr && errors.empty()) {
      errors = unit_.errors_in(*pattern);
    }
  }
  if (errors.empty()) {
    if (declaration.isInvalidDecl()) flow_.refuse("this depends on a declaration that has errors");
    return;
  }
  errors.back().notes.append_range(unit_.missing_headers());
  for (const Diagnostic& error : errors) diagnostics_.report(error);
  throw SourceError(errors.back());
}

void Translator::refuse(const Stmt& construct) {
  static const std::map<Stmt::StmtClass, std::string_view> kNames{
      {Stmt::GotoStmtClass, "`goto`"},
      {Stmt::IndirectGotoStmtClass, "`goto`"},
      {Stmt::GCCAsmStmtClass, "inline assembly"},
      {Stmt::CXXNewExprClass, "`new`"},
      {Stmt::CXXDeleteExprClass, "`delete`"},
      {Stmt::CXXThrowExprClass, "`throw`"},
      {Stmt::CXXTryStmtClass, "`try`"},
      {Stmt::StringLiteralClass, "a string, other than `printf`'s,"},
      {Stmt::StmtExprClass, "a statement in an expression"},
      {Stmt::CaseStmtClass, "a `case` within another statement"},
      {Stmt::DefaultStmtClass, "a `default` within another statement"},
      {Stmt::BinaryConditionalOperatorClass, "`?:` with no middle operand"},
      {Stmt::CXXStdInitializerListExprClass, "`std::initializer_list`"},
      {Stmt::CUDAKernelCallExprClass, "a launch from device code"}};
  const auto name = kNames.find(construct.getStmtClass());
  if (name != kNames.end()) flow_.refuse(fmt::format("{} is not supported", name->second));
  flow_.refuse(fmt::format("this construct ({}) is not supported", construct.getStmtClassName()));
}

/// A struct or an array gives a parameter for each of its parts.
Operand Translator::parameter(const std::string& name, clang::QualType type) {
  constexpr uint32_t kMostParameters = 1024;
  if (flow_.module.globals.size() > kMostParameters) {
    flow_.refuse(fmt::format("a kernel has at most {} buffers and uniforms", kMostParameters));
  }
  if (type->isReferenceType() || type->isUnionType()) {
    flow_.refuse(fmt::format("the parameter `{}` is a reference or a union, which is not supported", name));
  }
  const Shape& shape = shapes_.of_object(type);
  if (shape.kind == Shape::Kind::Pointer) {
    const clang::QualType pointee = type->isNullPtrType() ? context_.VoidTy : type->getPointeeType();
    const Shape* element = pointee->isVoidType() ? nullptr : &shapes_.of_object(pointee);
    if (element != nullptr && element->is_split()) {
      flow_.refuse(fmt::format("`{}` is a buffer that holds pointers, which is not supported", name),
                   "pass each buffer as a parameter, or keep indices into one");
    }
    return {.pointer = memory_.add_buffer(identify(job_.kernel), name, element, !pointee.isConstant(context_))};
  }
  if (shape.kind == Shape::Kind::Number) {
    const ir::TypeId passed = shape.held == Scalar::Bool ? flow_.module.types.scalar(Scalar::I32) : shape.type;
    return {.value = to_number(flow_, shape, memory_.add_uniform(name, passed))};
  }
  const std::vector<Scalar> scalars = scalars_in(shape);
  if (!shape.is_split() && flow_.module[shape.type].is_scalar_or_vector() &&
      std::ranges::count(scalars, flow_.module[shape.type].scalar) == std::ssize(scalars)) {
    return {.value = memory_.add_uniform(name, shape.type)};
  }
  std::vector<Operand> parts;
  parts.reserve(shape.part_count());
  for (uint32_t i = 0; i < shape.count; ++i) {
    parts.push_back(parameter(fmt::format("{}_{}", name, i), context_.getAsArrayType(type)->getElementType()));
  }
  if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
    for (const Shapes::Member& member : shapes_.members_of(*record)) {
      if (member.is_empty) continue;
      parts.push_back(parameter(member.field != nullptr ? fmt::format("{}_{}", name, member.name) : name, member.type));
    }
  }
  return join_operands(flow_, shape, std::move(parts));
}

void Translator::bind(const clang::VarDecl& variable, const Operand& initial) {
  const clang::QualType type = variable.getType();
  const bool is_users = unit_.is_users(variable.getLocation());
  frame_->places[&variable] = type->isReferenceType()
                                  ? initial.pointer
                                  : memory_.add_local(identify(&variable), is_users ? variable.getNameAsString() : "",
                                                      is_users ? shapes_.of_object(type) : shapes_.of(type), &initial);
}

Pointer Translator::add_object(const void* key, const std::string& name, clang::QualType type, const Expr* initial) {
  const Shape& shape = shapes_.of(type);
  const auto* construction =
      initial != nullptr ? dyn_cast<clang::CXXConstructExpr>(initial->IgnoreImplicit()) : nullptr;
  const bool is_copy =
      construction != nullptr && construction->getNumArgs() == 1 && construction->getConstructor()->isTrivial();
  if (initial != nullptr && (construction == nullptr || is_copy) && !type->isUnionType()) {
    const Operand first = value(initial);
    return memory_.add_local(identify(key), name, shape, &first);
  }
  Pointer object = memory_.add_local(identify(key), name, shape);
  if (initial != nullptr) initialize(object, type, initial);
  return object;
}

void Translator::declare(const clang::VarDecl& variable) {
  const Spot spot(*this, variable.getLocation());
  if (variable.isInvalidDecl()) require_sound(variable);
  if (!variable.hasLocalStorage() || variable.hasAttr<clang::CUDASharedAttr>()) return;
  const clang::QualType type = variable.getType();
  if (type->isReferenceType()) return bind(variable, {.pointer = place(variable.getInit())});
  // A `double` that is constant is only a name for a literal.
  if (!is_double(type) || !type.isConstQualified() || !variable.hasInit() || !constant(variable.getInit())) {
    if (unit_.is_users(variable.getLocation())) shapes_.of_object(type);
  }
  frame_->places[&variable] = add_object(&variable, variable.getNameAsString(), type, variable.getInit());
}

Pointer Translator::place_of(const clang::ValueDecl& declaration) {
  if (const auto known = frame_->places.find(&declaration); known != frame_->places.end()) return known->second;
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&declaration);
      binding != nullptr && !binding->getHoldingVar()) {
    return place(binding->getBinding());
  }
  if (const auto known = statics_.find(declaration.getCanonicalDecl()); known != statics_.end()) return known->second;
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
      function && !function->isCXXInstanceMember()) {
    const Id id = survey_.identify(kNull, reinterpret_cast<uintptr_t>(function->getCanonicalDecl()));
    functions_[id] = function;
    return statics_[function->getCanonicalDecl()] = {.roots = {id}};
  }
  const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
  if (variable == nullptr) {
    flow_.refuse(fmt::format("`{}` is not a variable, and can't be used as a value", declaration.getNameAsString()));
  }
  Pointer added;
  flow_.in_prologue([&] { added = add_static(*variable); });
  return statics_[variable->getCanonicalDecl()] = added;
}

/// A variable that outlives a call, or a constant that a lambda needn't capture.
Pointer Translator::add_static(const clang::VarDecl& variable) {
  const std::string name = variable.getNameAsString();
  const clang::QualType type = variable.getType();
  const Id id = survey_.identify(kNull, reinterpret_cast<uintptr_t>(variable.getCanonicalDecl()));
  if (const auto builtin = annotation(variable, "spate.op=")) {
    const auto [x, y, z] = flow_.module.workgroup_size;
    const Shape& shape = shapes_.of(type);
    const auto op = ir::op_named(*builtin);
    const Operand ids{op ? flow_.op(*op) : flow_.construct(shape.type, {flow_.u32(x), flow_.u32(y), flow_.u32(z)})};
    return memory_.add_local(id, "", shape, &ids);
  }
  require_sound(variable);
  if (variable.hasAttr<clang::CUDASharedAttr>()) {
    const Spot spot(*this, variable.getLocation());
    if (variable.hasExternalStorage()) return add_dynamic_shared(variable);
    return memory_.add_shared(id, name, shapes_.of_object(type));
  }
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  const bool is_constant = type.isConstant(context_) || (constant != nullptr && !constant->isImplicit());
  const Expr* initial = variable.getAnyInitializer();
  const auto* construction = initial != nullptr ? dyn_cast<clang::CXXConstructExpr>(initial) : nullptr;
  const bool has_value =
      initial != nullptr && (construction == nullptr || construction->getParenOrBraceRange().isValid());
  if (is_constant && (has_value || (initial != nullptr && type.isConstant(context_)))) {
    if (variable.hasLocalStorage() && !initial->isEvaluatable(context_)) {
      flow_.refuse(fmt::format("`{}` is declared where this code can't reach it", name));
    }
    if (!is_double(type)) shapes_.of_object(type);
    return add_object(&variable, name, type, initial);
  }
  if (variable.isLocalVarDeclOrParm() || (!is_constant && !variable.hasAttr<clang::CUDADeviceAttr>())) {
    flow_.refuse(fmt::format("`{}` is a `static` variable or the host's, which a kernel can't use", name),
                 "pass it as a parameter, or make it `const`");
  }
  const Shape& element = shapes_.of_object(context_.getBaseElementType(type));
  if (element.is_split()) flow_.refuse(fmt::format("the global `{}` holds a pointer, which is not supported", name));
  Pointer buffer = memory_.add_buffer(id, name, &element, !is_constant);
  memory_.take_as_given(buffer);
  return buffer;
}

/// Every `extern __shared__` array starts at the same address.
Pointer Translator::add_dynamic_shared(const clang::VarDecl& variable) {
  if (dynamic_shared_) return *dynamic_shared_;
  if (job_.shared_bytes.value_or(0) <= 0) {
    flow_.refuse(fmt::format("the size of the `extern __shared__` array `{}` is not known", variable.getNameAsString()),
                 "launch the kernel with a constant number of bytes, or give it with `-D SPATE_SHARED_BYTES=N`");
  }
  const Id id = survey_.identify(kNull, 0);
  const Shape& shape = shapes_.bytes(std::min<int64_t>(*job_.shared_bytes, INT32_MAX), 1);
  return dynamic_shared_.emplace(memory_.add_shared(id, variable.getNameAsString(), shape));
}

}  // namespace spate::cuda_frontend
