#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/builder.hpp"
#include "spate/dsl/eval/item.hpp"

namespace spate::dsl {

class Observer;

/// Thrown to leave a statement or a field whose error is already reported.
struct Abandoned {};
/// Thrown to leave the whole kernel, once a limit is reported.
struct Exhausted {};

/// The IR function being built. In a field or a top-level `let` there is none, and nothing may be left to run.
struct Site {
  ir::FunctionId function;
  ir::BlockId prologue;  ///< What goes before the function's first statement.
};

/// One kernel's module while it is built, and its diagnostics.
class Context {
 public:
  explicit Context(const Program& whole, Observer* watcher) : program(whole), observer(watcher) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Program& program;
  Observer* const observer;  ///< None in an ordinary compile.
  ir::Module module;
  ir::Builder builder{module};
  Site site;

  const Object* kernel = nullptr;
  std::string kernel_key;
  std::optional<std::string> dtype;  ///< None unless the source or the command line gives it.
  bool has_sibling_dtypes = false;
  std::map<std::string_view, ir::GlobalId> globals;
  /// The variables that hold constant arrays which are indexed at run time.
  std::map<std::pair<ir::FunctionId, const void*>, ir::ValueId> tables;
  /// The calls and unrolled turns that led here, outermost first.
  std::vector<Note> trail;

  bool in_constant() const { return !site.function; }
  /// The builder, for instructions that come from `span`. An error where only constants may stand.
  ir::Builder& code(const Span& span);
  /// Moves the instructions of one block to the end of the current one.
  void splice(ir::BlockId block);

  /// Adds the trail, and the bases through which the kernel came to hold that place.
  void report(Diagnostic diagnostic);
  void warn(const Span& span, std::string message, std::string help = "");
  [[noreturn]] void fault(const Span& span, std::string message, std::string help = "", std::vector<Note> notes = {});
  /// For what follows from an error that is already reported.
  [[noreturn]] void abandon();
  [[noreturn]] void exhaust(const Span& span, std::string message, std::string help = "");
  /// Counts work against the kernel's limit.
  void spend(const Span& span, uint64_t steps = 1);

  /// Runs code only to learn from it: its errors are neither reported nor counted. False if it had any.
  bool quietly(const std::function<void()>& attempt);
  bool is_quiet() const { return quiet_; }

  /// Counts abandoned code too.
  uint32_t faults() const { return faults_; }
  std::vector<Diagnostic> take_diagnostics() { return std::move(diagnostics_); }

  /// These live as long as the context, so that items can be plain data.
  const std::vector<Item>* keep(std::vector<Item> items) { return &lists_.emplace_back(std::move(items)); }
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  std::string name_of(ir::TypeId type) const { return module.types.name(type); }
  /// Of a constant or a run-time value that isn't abstract; otherwise none.
  ir::TypeId type_of(const Item& item);
  /// For messages: "vec4f", "an integer", "the type u32".
  std::string describe(const Item& item);
  /// The value itself, where it is known and short: "4", "f16", "self.scratch".
  std::string show(const Item& item);

 private:
  void add_trail(Diagnostic& diagnostic) const;

  std::vector<Diagnostic> diagnostics_;
  uint32_t faults_ = 0;
  uint32_t errors_ = 0;
  uint64_t steps_ = 0;
  bool quiet_ = false;
  std::deque<std::vector<Item>> lists_;
  std::deque<std::string> texts_;
};

/// One step of the context's trail, for as long as it lives.
class Trail {
 public:
  Trail(Context& context, Note step) : steps_(context.trail) { steps_.push_back(std::move(step)); }
  ~Trail() { steps_.pop_back(); }
  Trail(const Trail&) = delete;
  Trail& operator=(const Trail&) = delete;

 private:
  std::vector<Note>& steps_;
};

/// "did you mean `x`?", or nothing.
std::string suggest(std::string_view word, std::span<const std::string> candidates);
/// "1 argument", "2 arguments".
std::string counted(size_t count, std::string_view noun);

}  // namespace spate::dsl
