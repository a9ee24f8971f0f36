#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "spate/compiler/frontends/cuda/clang/shapes.hpp"
#include "spate/compiler/frontends/cuda/clang/unit.hpp"
#include "spate/compiler/frontends/cuda/lower/memory.hpp"

namespace spate::cuda_frontend {

/// What follows `prefix` in the declaration's `annotate` attribute that has it.
std::optional<std::string> annotation(const clang::Decl& declaration, std::string_view prefix);

/// Translates one kernel once, with every call inlined. It throws a SourceError at what it can't take.
class Translator {
 public:
  struct Job {
    const clang::FunctionDecl* kernel = nullptr;
    std::optional<int64_t> shared_bytes;  ///< For its `extern __shared__` arrays.
  };

  /// The module has its workgroup size. Warnings, and Clang's errors in what is reached, go to `diagnostics`.
  Translator(Unit& unit, const Job& job, ir::Module& module, Survey& survey, Diagnostics& diagnostics);
  void translate();

  /// The barriers that stand for `__syncwarp`.
  const std::vector<ir::ValueId>& warp_barriers() const { return warp_barriers_; }

 private:
  using Expr = clang::Expr;
  using Stmt = clang::Stmt;

  /// What a `break` and a `continue` leave. With no region, they are the IR's own.
  struct Exits {
    ir::ValueId on_break;
    ir::ValueId on_continue;
  };

  /// The kernel, or one inlined call.
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    Frame* caller = nullptr;
    Id id = kNull;
    std::map<const clang::Decl*, Pointer> places;
    Pointer self;
    Exits exits;
    /// A function whose only return is its last statement hands its result straight over.
    ir::ValueId on_return;
    Pointer result_place;
    Operand result;
  };

  /// Gives what is built meanwhile the place's span. Spate's headers keep that of the user's call.
  class Spot {
   public:
    Spot(Translator& translator, clang::SourceLocation place);
    ~Spot() { flow_.span = outer_; }
    Spot(const Spot&) = delete;
    Spot& operator=(const Spot&) = delete;

   private:
    Flow& flow_;
    Span outer_;
  };

  // declarations.cpp
  Id identify(const void* key) { return survey_.identify(frame_->id, reinterpret_cast<uintptr_t>(key)); }
  void require_sound(const clang::Decl& declaration);
  [[noreturn]] void refuse(const Stmt& construct);
  Operand parameter(const std::string& name, clang::QualType type);
  void bind(const clang::VarDecl& variable, const Operand& initial);
  void declare(const clang::VarDecl& variable);
  Pointer add_object(const void* key, const std::string& name, clang::QualType type, const Expr* initial);
  Pointer place_of(const clang::ValueDecl& declaration);
  Pointer add_static(const clang::VarDecl& variable);
  Pointer add_dynamic_shared(const clang::VarDecl& variable);

  // statements.cpp
  void run(const Stmt* statement);
  void run_return(const clang::ReturnStmt& statement);
  void run_if(const clang::IfStmt& statement);
  void run_loop(const Stmt& statement, bool unrolled);
  void run_switch(const clang::SwitchStmt& statement);
  void run_with(Exits exits, const Stmt* statement);
  void jump(ir::Op op, ir::ValueId exit);

  // expressions.cpp
  Pointer place(const Expr* expression);
  Operand value(const Expr* expression);
  ir::ValueId number(const Expr* expression) { return value(expression).value; }
  /// A reference's place, or any other type's value.
  Operand argument(const Expr* expression, clang::QualType type);
  void discard(const Expr* expression);
  Operand read(const Expr* expression, const Pointer& from);
  void write(const Expr* expression, const Pointer& to, const Operand& operand);
  std::optional<Operand> constant(const Expr* expression);
  Pointer member(const clang::MemberExpr& access);
  Pointer field_of(const Pointer& object, const clang::FieldDecl& field);
  Pointer subscript(const clang::ArraySubscriptExpr& access);
  Pointer to_base(const clang::CastExpr& cast, const Pointer& object);
  Operand cast(const clang::CastExpr& cast);
  Operand conditional(const clang::ConditionalOperator& choice, clang::QualType type);
  Operand aggregate(const Expr& list, llvm::ArrayRef<const Expr*> items, const Expr* filler);
  Operand closure(const clang::LambdaExpr& lambda);
  void initialize(const Pointer& object, clang::QualType type, const Expr* initial);

  // operators.cpp
  Operand unary(const clang::UnaryOperator& operation);
  Operand binary(const clang::BinaryOperator& operation);
  Operand on_pointers(const clang::BinaryOperator& operation);
  ir::ValueId arithmetic(clang::BinaryOperatorKind kind, ir::ValueId left, ir::ValueId right);
  /// These give the place, and the value of the expression.
  std::pair<Pointer, Operand> assign(const clang::BinaryOperator& operation);
  std::pair<Pointer, Operand> step(const clang::UnaryOperator& operation);
  Pointer advance(const Pointer& pointer, clang::QualType type, ir::ValueId index, bool backwards);
  /// An operand. A `double` is computed as a `float`, with a warning if that may show.
  ir::ValueId operand(const Expr* expression);

  // calls.cpp
  Operand call(const clang::CallExpr& call);
  const clang::FunctionDecl& callee_of(const clang::CallExpr& call);
  void construct(const Pointer& object, clang::QualType type, const clang::CXXConstructExpr& construction);
  std::vector<Operand> arguments(const clang::FunctionDecl& callee, llvm::ArrayRef<const Expr*> given);
  Operand inline_call(const Expr& site, const clang::FunctionDecl& callee, const Pointer& self,
                      const std::vector<Operand>& arguments);
  void run_function(const std::vector<Operand>& arguments);
  void bind_captures(const clang::CXXRecordDecl& closure);
  void initialize_members(const clang::CXXConstructorDecl& constructor);

  // builtins.cpp
  std::optional<Operand> builtin(const clang::CallExpr& call, const clang::FunctionDecl& callee);
  Operand instruction(const clang::CallExpr& call, ir::Op op, bool exact);
  void print(const clang::CallExpr& call);
  void copy_bytes(const clang::CallExpr& call);

  Unit& unit_;
  clang::ASTContext& context_;
  const Job& job_;
  Survey& survey_;
  Diagnostics& diagnostics_;
  Flow flow_;
  Shapes shapes_;
  Memory memory_;
  Frame* frame_ = nullptr;
  std::map<const clang::Decl*, Pointer> statics_;
  std::map<Id, const clang::FunctionDecl*> functions_;  ///< Those that are used as values.
  std::optional<Pointer> dynamic_shared_;
  std::vector<ir::ValueId> warp_barriers_;
  uint64_t calls_ = 0;
};

}  // namespace spate::cuda_frontend
