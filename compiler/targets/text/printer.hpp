#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/targets/text/expression.hpp"
#include "spate/compiler/targets/text/inlining.hpp"
#include "spate/compiler/targets/text/names.hpp"
#include "spate/compiler/targets/text/prelude.hpp"

namespace spate::targets::text {

struct Syntax {
  IsReserved is_reserved = nullptr;
  bool has_ternary = false;
  bool has_continuing = false;  ///< WGSL's `loop { ... continuing { ... } }`.
  bool parenthesizes_conditions = false;
  std::string_view unroll_hint;  ///< A line before a loop.
};

/// What only the entry point is given, and so hands on to the functions that need it. Each language numbers its own.
using Captures = std::set<uint32_t>;

/// Writes a module's functions in a language with C's statements. A subclass spells types, declarations and operations.
class Printer {
 public:
  virtual ~Printer() = default;
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

 protected:
  Printer(ir::Module module, const Syntax& syntax);

  /// The comment that a file starts with.
  std::string heading() const;
  /// Every function, callees first.
  std::string functions();

  /// A value's name, or its expression; of a pointer, the place.
  Expression expression(ir::ValueId id);
  Expressions expressions(std::span<const ir::ValueId> ids);
  /// The scalar, if the value is a vector that is filled with one in place; otherwise the value.
  ir::ValueId without_splat(ir::ValueId id) const;
  /// The name of a global, a parameter or a declared value.
  std::string& name_of(ir::ValueId id) { return value_names_[id.index]; }
  /// Adds a line to the function being written.
  void line(std::string_view text);

  struct StructNames {
    std::string name;
    std::vector<std::string> members;
  };
  const StructNames& names_of(ir::TypeId structure) const { return struct_names_.at(structure); }

  virtual Expression constant(const ir::Value& value) = 0;
  /// Any instruction but a variable, an element, an extract, a call and control flow.
  virtual Expression operation(const ir::Value& value) = 0;
  /// A component or an element at a constant index, or a member.
  virtual Expression part(ir::ValueId whole, uint32_t index);
  virtual bool has_compound(const ir::Value& operation) const = 0;
  /// The right side of `place op= ...`.
  virtual Expression compound_operand(const ir::Value& operation) = 0;
  /// With no semicolon. A variable with no operand is zero.
  virtual std::string declaration(const ir::Value& value, const std::string& name, const Expression& initial) = 0;
  virtual Expression zero(ir::TypeId type) = 0;
  /// An instruction whose result, if any, is unused.
  virtual void effect(const ir::Value& value);

  virtual void add_captures(const ir::Value& value, Captures& captures) const = 0;
  virtual std::string capture_name(uint32_t capture) = 0;
  /// Up to the opening brace. The parameters are named already.
  virtual std::string signature(ir::FunctionId function, const std::string& name, const Captures& captures) = 0;
  virtual void begin_entry_point() {}

  ir::Module module_;
  Names names_;
  Prelude prelude_;

 private:
  struct LoopShape;
  using Statements = std::vector<ir::ValueId>;

  void name_structs();
  void write_function(ir::FunctionId id);
  Expression spell(ir::ValueId id);
  Expression negation(ir::ValueId id);

  Statements statements_of(ir::BlockId block) const;
  bool ends_in_return(ir::BlockId block) const;
  void write_nested(const Statements& statements);
  void write_statements(const Statements& statements);
  void write_statement(ir::ValueId id);
  std::string simple_statement(ir::ValueId id);
  std::string condition(const Expression& test) const;
  void write_branch(ir::ValueId id);
  LoopShape shape_of(ir::ValueId loop) const;
  void write_loop(ir::ValueId id, ir::ValueId counter);
  void write_loop_with_long_step(const ir::Value& loop);

  Syntax syntax_;
  Inlining inlining_;
  std::vector<std::string> value_names_;
  std::vector<std::string> function_names_;
  std::vector<Captures> captures_;
  std::map<ir::TypeId, StructNames> struct_names_;
  std::string text_;
  uint32_t depth_ = 0;
};

}  // namespace spate::targets::text
