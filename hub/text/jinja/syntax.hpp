#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spate/compiler/base/source.hpp"
#include "spate/hub/text/jinja/value.hpp"

namespace spate::hub::jinja {

struct Expression {
  // With the operands of each.
  enum class Kind : uint8_t {
    Literal,
    Variable,
    Sequence,
    Tuple,
    Mapping,  ///< Keys and values in turn.
    Item,     ///< The value, the key.
    Slice,    ///< The value, start, stop, step.
    Not,
    And,
    Or,
    Calculate,    ///< Left, right.
    Compare,      ///< The first value, then a Keyword for each operator and the value after it.
    Conditional,  ///< The value if true, the condition, the value if false.
    Call,         ///< The function, then arguments.
    Method,       ///< The value, then arguments; so too the next two.
    Filter,
    Test,
    Keyword,   ///< A value with a name.
    Captured,  ///< What the body of a `set` or `filter` block wrote.
  };

  Kind kind = Kind::Literal;
  Span span;
  std::string name;  ///< Of the variable, operator, method, filter, test or keyword.
  std::vector<Expression> operands;
  Value literal;
  uint32_t height = 0;  ///< Bounded by the parser, since everything that walks the tree recurses.
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  // With the expressions and blocks of each.
  enum class Kind : uint8_t {
    Output,  ///< The value; a block if it is captured.
    Set,     ///< The value, the target; a block if it is captured.
    If,      ///< A block for each condition, and perhaps one more.
    For,     ///< The items, the target, the condition; the body, and the block for no items.
    Macro,   ///< Its name, then a Keyword with the default of each parameter; the body.
    Break,
    Continue,
  };

  Kind kind = Kind::Output;
  Span span;
  std::vector<Expression> expressions;
  std::vector<Block> blocks;
};

}  // namespace spate::hub::jinja
