// The part of Translator that follows control flow.

#include <algorithm>
#include <utility>

#include "spate/compiler/frontends/cuda/clang/translator.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Op;
using ir::ValueId;
using llvm::dyn_cast;

/// With a count, the driver would unroll more than was asked for.
bool asks_to_unroll(const clang::AttributedStmt& statement) {
  return std::ranges::any_of(statement.getAttrs(), [](const clang::Attr* attribute) {
    const auto* hint = dyn_cast<clang::LoopHintAttr>(attribute);
    return hint != nullptr && hint->getOption() == clang::LoopHintAttr::Unroll &&
           hint->getState() != clang::LoopHintAttr::Disable;
  });
}

bool is_loop(const clang::Stmt* statement) {
  return llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement);
}

/// The statements from one run of labels to the next.
struct Arm {
  std::vector<const clang::SwitchCase*> labels;
  std::vector<const clang::Stmt*> statements;
};

/// The first arm holds what comes before any label.
std::vector<Arm> arms_of(const clang::Stmt* body) {
  const auto* block = dyn_cast<clang::CompoundStmt>(body);
  const std::vector<const clang::Stmt*> statements =
      block != nullptr ? std::vector<const clang::Stmt*>(block->body_begin(), block->body_end()) : std::vector{body};
  std::vector<Arm> arms(1);
  for (const clang::Stmt* statement : statements) {
    if (llvm::isa<clang::SwitchCase>(statement)) arms.emplace_back();
    while (const auto* label = dyn_cast<clang::SwitchCase>(statement)) {
      arms.back().labels.push_back(label);
      statement = label->getSubStmt();
    }
    arms.back().statements.push_back(statement);
  }
  return arms;
}

}  // namespace

void Translator::run(const Stmt* statement) {
  if (statement == nullptr || flow_.ended()) return;
  if (const auto* expression = dyn_cast<Expr>(statement)) return discard(expression);
  const Spot spot(*this, statement->getBeginLoc());
  if (is_loop(statement)) return run_loop(*statement, false);
  switch (statement->getStmtClass()) {
    case Stmt::NullStmtClass: return;
    case Stmt::CompoundStmtClass:
      for (const Stmt* inner : statement->children()) run(inner);
      return;
    case Stmt::DeclStmtClass:
      for (const clang::Decl* declaration : llvm::cast<clang::DeclStmt>(statement)->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) declare(*variable);
      }
      return;
    case Stmt::AttributedStmtClass: {
      const auto& marked = *llvm::cast<clang::AttributedStmt>(statement);
      const Stmt* inner = marked.getSubStmt();
      return is_loop(inner) ? run_loop(*inner, asks_to_unroll(marked)) : run(inner);
    }
    case Stmt::IfStmtClass: return run_if(*llvm::cast<clang::IfStmt>(statement));
    case Stmt::SwitchStmtClass: return run_switch(*llvm::cast<clang::SwitchStmt>(statement));
    case Stmt::BreakStmtClass: return jump(Op::Break, frame_->exits.on_break);
    case Stmt::ContinueStmtClass: return jump(Op::Continue, frame_->exits.on_continue);
    case Stmt::ReturnStmtClass: return run_return(*llvm::cast<clang::ReturnStmt>(statement));
    case Stmt::LabelStmtClass: return run(llvm::cast<clang::LabelStmt>(statement)->getSubStmt());
    default: refuse(*statement);
  }
}

void Translator::jump(Op op, ValueId exit) { return exit ? flow_.leave(exit) : flow_.jump(op); }

void Translator::run_with(Exits exits, const Stmt* statement) {
  const Exits outer = std::exchange(frame_->exits, exits);
  run(statement);
  frame_->exits = outer;
}

void Translator::run_return(const clang::ReturnStmt& statement) {
  const clang::QualType type = frame_->function->getReturnType();
  if (const Expr* result = statement.getRetValue(); type->isVoidType()) {
    if (result != nullptr) discard(result);
  } else if (frame_->on_return) {
    memory_.store(frame_->result_place, shapes_.of(type), argument(result, type));
  } else {
    frame_->result = argument(result, type);
  }
  if (frame_->on_return || frame_->caller == nullptr) jump(Op::Return, frame_->on_return);
}

void Translator::run_if(const clang::IfStmt& statement) {
  if (statement.isConsteval()) refuse(statement);
  run(statement.getInit());
  run(statement.getConditionVariableDeclStmt());
  const ValueId condition = number(statement.getCond());
  const Spot spot(*this, statement.getCond()->getExprLoc());
  flow_.when(condition, [&] { run(statement.getThen()); }, [&] { run(statement.getElse()); });
}

void Translator::run_loop(const Stmt& statement, bool unrolled) {
  const auto test = [&](const Expr* condition) {
    if (condition == nullptr || flow_.ended()) return;
    const Spot spot(*this, condition->getExprLoc());
    flow_.when(number(condition), {}, [&] { flow_.jump(Op::Break); });
  };
  if (const auto* loop = dyn_cast<clang::DoStmt>(&statement)) {
    // The test follows the body, so a `continue` only leaves that.
    return flow_.repeat(unrolled, [&] {
      flow_.region([&](ValueId exit) { run_with({.on_continue = exit}, loop->getBody()); });
      test(loop->getCond());
    });
  }
  const auto top_tested = [&](const Stmt* before, const Expr* condition, const Stmt* after, const Stmt* body,
                              const Expr* increment) {
    const auto turn = [&] {
      run(before);
      test(condition);
      run(after);
      run_with({}, body);
    };
    flow_.repeat(unrolled, turn, [&] { run(increment); });
  };
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&statement)) {
    return top_tested(loop->getConditionVariableDeclStmt(), loop->getCond(), nullptr, loop->getBody(), nullptr);
  }
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement)) {
    run(loop->getInit());
    return top_tested(loop->getConditionVariableDeclStmt(), loop->getCond(), nullptr, loop->getBody(), loop->getInc());
  }
  const auto& loop = llvm::cast<clang::CXXForRangeStmt>(statement);
  for (const Stmt* first : std::initializer_list<const Stmt*>{loop.getInit(), loop.getRangeStmt(), loop.getBeginStmt(),
                                                              loop.getEndStmt()}) {
    run(first);
  }
  top_tested(nullptr, loop.getCond(), loop.getLoopVarStmt(), loop.getBody(), loop.getInc());
}

/// Each arm is an `if` of its own, which the arm before it can fall into.
void Translator::run_switch(const clang::SwitchStmt& statement) {
  run(statement.getInit());
  run(statement.getConditionVariableDeclStmt());
  const ValueId key = number(statement.getCond());
  const std::vector<Arm> arms = arms_of(statement.getBody());

  const auto either = [&](ValueId a, ValueId b) { return a == flow_.boolean(false) ? b : flow_.op(Op::Or, {a, b}); };
  std::vector<ValueId> matches(arms.size(), flow_.boolean(false));
  std::optional<size_t> by_default;
  ValueId any = flow_.boolean(false);
  for (size_t i = 0; i < arms.size(); ++i) {
    for (const clang::SwitchCase* label : arms[i].labels) {
      const auto* with_value = dyn_cast<clang::CaseStmt>(label);
      if (with_value == nullptr) by_default = i;
      if (with_value == nullptr) continue;
      const ValueId low = number(with_value->getLHS());
      matches[i] =
          either(matches[i], with_value->getRHS() == nullptr
                                 ? flow_.op(Op::Equal, {key, low})
                                 : flow_.op(Op::And, {flow_.op(Op::GreaterEqual, {key, low}),
                                                      flow_.op(Op::LessEqual, {key, number(with_value->getRHS())})}));
    }
    any = either(any, matches[i]);
  }
  if (by_default) matches[*by_default] = either(matches[*by_default], flow_.op(Op::Not, {any}));

  // A variable with no initialiser belongs to the arms after its own too.
  for (const Arm& arm : arms) {
    for (const Stmt* inner : arm.statements) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(inner);
      if (declarations != nullptr && &arm != &arms.back()) run(declarations);
    }
  }
  ValueId falls_in = flow_.boolean(false);
  for (size_t i = 1; i < arms.size() && !flow_.ended(); ++i) {
    const ValueId falls_out = flow_.variable("falls_through", flow_.module.types.scalar(Scalar::Bool));
    bool can_fall = false;
    flow_.when(either(falls_in, matches[i]), [&] {
      flow_.region([&](ValueId exit) {
        for (const Stmt* inner : arms[i].statements) {
          if (llvm::isa<clang::DeclStmt>(inner) && i + 1 < arms.size()) continue;
          run_with({.on_break = exit, .on_continue = frame_->exits.on_continue}, inner);
        }
        can_fall = !flow_.ended();
        if (can_fall) flow_.store(falls_out, flow_.boolean(true));
      });
    });
    falls_in = can_fall && !flow_.ended() ? flow_.load(falls_out) : flow_.boolean(false);
  }
}

}  // namespace spate::cuda_frontend
