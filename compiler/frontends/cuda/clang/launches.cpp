#include "spate/compiler/frontends/cuda/clang/launches.hpp"

#include <algorithm>
#include <set>

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

namespace spate::cuda_frontend {
namespace {

using clang::Expr;
using llvm::dyn_cast;

class Scanner : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Scanner(const clang::ASTContext& context) : context_(context) { ShouldVisitTemplateInstantiations = true; }

  bool VisitFunctionDecl(const clang::FunctionDecl* function) override {
    if (!function->hasAttr<clang::CUDAGlobalAttr>()) return true;
    found_.declared.push_back(function);
    const clang::FunctionDecl* pattern = function->getTemplateInstantiationPattern();
    // An instance whose body has errors has none, and must still be reported.
    const bool is_instance = pattern != nullptr && pattern->hasBody() &&
                             function->getPointOfInstantiation().isValid() &&
                             function->getTemplateSpecializationKind() != clang::TSK_ExplicitInstantiationDeclaration;
    if (!function->isDependentContext() && (function->doesThisDeclarationHaveABody() || is_instance) &&
        !std::ranges::contains(found_.kernels, function)) {
      found_.kernels.push_back(function);
    }
    return true;
  }

  bool VisitCUDAKernelCallExpr(const clang::CUDAKernelCallExpr* call) override {
    calls_.push_back(call);
    for (const Expr* argument : call->arguments()) note_read(argument);
    for (const Expr* argument : call->getConfig()->arguments()) note_read(argument);
    return true;
  }

  // Next to an error Clang inserts no conversion, so reads are also told by what stands round them.
  bool VisitCastExpr(const clang::CastExpr* cast) override {
    if (cast->isPRValue() || cast->getType().isConstQualified()) note_read(cast->getSubExpr());
    return true;
  }
  bool VisitBinaryOperator(const clang::BinaryOperator* binary) override {
    if (!binary->isAssignmentOp()) note_read(binary->getLHS());
    if (binary->getOpcode() != clang::BO_Shr) note_read(binary->getRHS());
    return true;
  }
  bool VisitParenListExpr(const clang::ParenListExpr* list) override {
    for (unsigned i = 0; i < list->getNumExprs(); ++i) note_read(list->getExpr(i));
    return true;
  }
  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override {
    if (!reads_.contains(use)) changed_.insert(use->getDecl());
    return true;
  }

  Inventory finish() {
    for (const clang::CUDAKernelCallExpr* call : calls_) {
      const clang::CallExpr& sizes = *call->getConfig();
      if (sizes.getNumArgs() < 2) continue;
      const Launch launch{.place = sizes.getArg(1)->getBeginLoc(),
                          .block = block_of(sizes.getArg(1), 0),
                          .shared_bytes = sizes.getNumArgs() > 2 ? integer_of(sizes.getArg(2), 0) : 0};
      for (const clang::Decl* kernel : kernels_of(*call)) found_.launches.emplace_back(launch).kernel = kernel;
    }
    // Explicit instances say which are wanted, whatever else the host launches.
    std::set<const clang::Decl*> chosen;
    for (const clang::FunctionDecl* kernel : found_.kernels) {
      if (kernel->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition) {
        chosen.insert(kernel->getPrimaryTemplate());
      }
    }
    std::erase_if(found_.kernels, [&](const clang::FunctionDecl* kernel) {
      return kernel->getTemplateSpecializationKind() == clang::TSK_ImplicitInstantiation &&
             chosen.contains(kernel->getPrimaryTemplate());
    });
    return std::move(found_);
  }

 private:
  static constexpr int kDeepest = 64;

  static std::vector<const clang::Decl*> kernels_of(const clang::CUDAKernelCallExpr& call) {
    const Expr* callee = call.getCallee()->IgnoreParenImpCasts();
    if (const auto* named = dyn_cast<clang::DeclRefExpr>(callee)) return {named->getDecl()->getCanonicalDecl()};
    std::vector<const clang::Decl*> kernels;
    if (const auto* overloads = dyn_cast<clang::OverloadExpr>(callee)) {
      for (const clang::NamedDecl* each : overloads->decls()) kernels.push_back(each->getCanonicalDecl());
    }
    return kernels;
  }

  void note_read(const Expr* read) {
    read = read->IgnoreParens();
    if (const auto* member = dyn_cast<clang::MemberExpr>(read)) return note_read(member->getBase());
    reads_.insert(read);
  }

  const Expr* only_value_of(const Expr* name) const {
    const auto* use = dyn_cast<clang::DeclRefExpr>(name);
    const auto* variable = use != nullptr ? dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
    if (variable == nullptr || llvm::isa<clang::ParmVarDecl>(variable)) return nullptr;
    const bool stays =
        variable->getType().isConstQualified() || (variable->hasLocalStorage() && !changed_.contains(variable));
    return stays ? variable->getAnyInitializer() : nullptr;
  }

  std::optional<int64_t> integer_of(const Expr* number, int depth) const {
    if (depth > kDeepest || number->isValueDependent()) return std::nullopt;
    if (Expr::EvalResult result; number->EvaluateAsInt(result, context_)) return result.Val.getInt().tryExtValue();
    number = number->IgnoreParenCasts();
    if (!number->getType()->isIntegerType()) return std::nullopt;
    if (const Expr* value = only_value_of(number)) return integer_of(value, depth + 1);
    if (const auto* member = dyn_cast<clang::MemberExpr>(number)) {
      const auto* field = dyn_cast<clang::FieldDecl>(member->getMemberDecl());
      const auto block = field != nullptr ? block_of(member->getBase(), depth + 1) : std::nullopt;
      return block ? std::optional(block->at(field->getFieldIndex())) : std::nullopt;
    }
    const auto* binary = dyn_cast<clang::BinaryOperator>(number);
    if (binary == nullptr) return std::nullopt;
    const int64_t a = integer_of(binary->getLHS(), depth + 8).value_or(-1);
    const int64_t b = integer_of(binary->getRHS(), depth + 8).value_or(-1);
    if (std::min(a, b) < 0 || std::max(a, b) > INT32_MAX) return std::nullopt;
    switch (binary->getOpcode()) {
      case clang::BO_Add: return a + b;
      case clang::BO_Sub: return a - b;
      case clang::BO_Mul: return a * b;
      case clang::BO_Div: return b != 0 ? std::optional(a / b) : std::nullopt;
      case clang::BO_Shl: return b < 32 ? std::optional(a << b) : std::nullopt;
      case clang::BO_Shr: return b < 32 ? std::optional(a >> b) : std::nullopt;
      default: return std::nullopt;
    }
  }

  std::optional<std::array<int64_t, 3>> block_of(const Expr* block, int depth) const {
    if (depth > kDeepest || block->isTypeDependent()) return std::nullopt;
    std::vector<const Expr*> sides{block};
    if (const clang::CXXRecordDecl* record = block->getType()->getAsCXXRecordDecl()) {
      if (record->getName() != "dim3") return std::nullopt;
      block = block->IgnoreParenCasts();
      if (const Expr* value = only_value_of(block)) return block_of(value, depth + 1);
      const auto* made = dyn_cast<clang::CXXConstructExpr>(block);
      if (made == nullptr) return std::nullopt;
      if (made->getNumArgs() == 1) return block_of(made->getArg(0), depth + 1);
      sides.assign(made->arg_begin(), made->arg_end());
    }
    std::array<int64_t, 3> size{1, 1, 1};
    for (size_t axis = 0; axis < sides.size(); ++axis) {
      const auto side = integer_of(sides[axis], depth + 1);
      if (!side) return std::nullopt;
      size.at(axis) = *side;
    }
    return size;
  }

  const clang::ASTContext& context_;
  Inventory found_;
  std::vector<const clang::CUDAKernelCallExpr*> calls_;
  std::set<const Expr*> reads_;
  std::set<const clang::Decl*> changed_;
};

}  // namespace

bool Launch::is_of(const clang::FunctionDecl& function) const {
  const clang::FunctionTemplateDecl* pattern = function.getPrimaryTemplate();
  return kernel == function.getCanonicalDecl() || (pattern != nullptr && kernel == pattern->getCanonicalDecl());
}

Inventory take_inventory(clang::ASTContext& context) {
  Scanner scanner(context);
  scanner.TraverseAST(context);
  return scanner.finish();
}

}  // namespace spate::cuda_frontend
