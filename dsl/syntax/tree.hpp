#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "spate/compiler/base/source.hpp"
#include "spate/compiler/ir/op.hpp"

namespace spate::dsl::syntax {

struct Expression;
struct Statement;

/// A name or an operator, as it stands in the source.
struct Word {
  std::string_view text;
  Span span;
};

/// From the start of `first` to the end of `last`; only `first` when `last` is on another line.
Span join(const Span& first, const Span& last);
/// Cut short where it is longer than any token.
std::string_view text_of(const Span& span);

struct Block {
  std::vector<const Statement*> statements;
  Span end;  ///< The closing brace.
};

/// Stands for text that had a syntax error, which is already reported.
struct Broken {};

struct Number {
  std::variant<uint64_t, double> value;
  std::optional<Scalar> suffix;
  bool is_hex = false;
};

struct Boolean {
  bool value = false;
};

struct String {
  std::string value;
};

struct Name {
  std::string_view text;
};

struct Operator {
  ir::Op op = ir::Op::Add;
  Word word;
  bool short_circuits = false;
};

struct Unary {
  Operator which;
  const Expression* operand = nullptr;
};

/// Binary operators that apply from left to right. Being flat, a long sum needs no deep recursion.
struct Chain {
  struct Link {
    Operator which;
    const Expression* operand = nullptr;
  };
  const Expression* first = nullptr;
  std::vector<Link> links;
};

struct Range {
  const Expression* begin = nullptr;
  const Expression* end = nullptr;
};

struct Member {
  const Expression* whole = nullptr;
  Word name;
};

struct Index {
  const Expression* whole = nullptr;
  const Expression* index = nullptr;
};

struct Call {
  const Expression* callee = nullptr;
  std::vector<const Expression*> arguments;
};

struct List {
  std::vector<const Expression*> elements;
};

/// `base{ name: value  ..spliced }`. Structs are declared and built with the same form.
struct Object {
  struct Field {
    Word name;  ///< Empty for a splice.
    const Expression* value = nullptr;
  };
  const Expression* base = nullptr;
  std::vector<Field> fields;
  std::string_view name;  ///< Of the `let` or the field that it is the value of.
  Span end;
  bool broken = false;
};

struct Function {
  struct Parameter {
    Word name;
    const Expression* type = nullptr;
  };
  std::vector<Parameter> parameters;
  const Expression* result = nullptr;
  Block body;
  std::string_view name;  ///< Of the `let` or the field that it is the value of.
  Span span;
  bool broken = false;
};

/// An `else if` is an else block that holds only another If.
struct If {
  const Expression* condition = nullptr;
  Block then;
  std::optional<Block> otherwise;
};

struct Expression {
  Span span;
  std::variant<Broken, Number, Boolean, String, Name, Unary, Chain, Range, Member, Index, Call, List, Object, Function,
               If>
      node;

  template <typename Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
};

struct Let {
  Word name;
  bool is_mutable = false;
  const Expression* type = nullptr;
  const Expression* value = nullptr;  ///< Only a `var` with a type may have none.
};

struct Assignment {
  const Expression* target = nullptr;
  std::optional<Operator> which;
  const Expression* value = nullptr;
};

/// `while`, or `loop` when there is no condition.
struct While {
  const Expression* condition = nullptr;
  Block body;
};

struct For {
  Word name;
  Range range;
  Block body;
  bool unrolled = false;
};

struct Jump {
  ir::Op op = ir::Op::Return;
  const Expression* value = nullptr;
};

struct Statement {
  Span span;
  std::variant<const Expression*, Let, Assignment, While, For, Jump, Block> node;
};

/// A top-level `let`, or `mod.family.Name = value`.
struct Definition {
  std::string name;
  Span span;
  const Expression* type = nullptr;
  const Expression* value = nullptr;
};

struct Import {
  std::string path;
  Span span;
  std::optional<Word> alias;
};

/// Owns its nodes, which point to each other and into the source's text.
struct File {
  std::vector<Definition> definitions;
  std::vector<Import> imports;
  std::vector<std::string> uses;  ///< Such as "mod.math.*".
  const Expression* kernels = nullptr;
  bool broken = false;  ///< A syntax error may have hidden a definition.

  std::deque<Expression> expressions;
  std::deque<Statement> statements;
};

}  // namespace spate::dsl::syntax
