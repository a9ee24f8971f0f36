#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::text {

/// How an instruction is written.
enum class Form : uint8_t {
  Inline,     ///< Inside each expression that uses it, if any does.
  Declared,   ///< As a declaration.
  Statement,  ///< As a statement that names no result.
  Compound,   ///< A store, as `place op= operand`.
};

struct InliningOptions {
  bool has_ternary = false;
  /// Whether the language writes this binary operation as an operator that has an `op=`.
  std::function<bool(const ir::Value&)> has_compound;
};

/// Nests values into the expressions that use them. What has a name in the source or is costly to repeat stays
/// declared. No load moves across a write that could change it, and nothing with an effect moves across another or
/// into an operand that may be skipped, so the order in which a language evaluates operands never matters.
class Inlining {
 public:
  Inlining() = default;
  /// Also recovers conditional expressions, which changes the module.
  Inlining(ir::Module& module, const InliningOptions& options);

  Form form(ir::ValueId id) const { return facts_[id.index].form; }
  /// Whether the text after an if or a loop mentions the value.
  bool outlives(ir::ValueId id, ir::ValueId statement) const {
    return facts_[id.index].last_mention > facts_[statement.index].end;
  }

 private:
  class Planner;

  /// Positions count instructions in the order in which they are written.
  struct Facts {
    Form form = Form::Inline;
    bool skippable = false;  ///< Some mention is in an operand that may not be evaluated.
    bool too_long = false;
    uint32_t position = 0;
    uint32_t end = 0;  ///< The position of the last instruction nested in it.
    uint32_t uses = 0;
    uint32_t length = 1;  ///< The operations and names in its expression.
    uint32_t mentions = 0;
    uint32_t last_mention = 0;
    ir::BlockId block;
    ir::ValueId loop;  ///< The innermost that holds it.
  };

  std::vector<Facts> facts_;
};

}  // namespace spate::targets::text
