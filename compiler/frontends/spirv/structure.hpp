#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/frontends/spirv/binary.hpp"

namespace spate::spirv_frontend {

struct Condition {
  enum class Kind : uint8_t {
    Value,  ///< The bool `id` is true.
    Case,   ///< The integer `id` is one of `cases`.
    Flag,   ///< The flag `id` is raised.
  };
  Kind kind = Kind::Value;
  Id id = 0;
  std::vector<uint64_t> cases;
  bool negated = false;
};

struct Statement;
using Statements = std::vector<Statement>;

/// A function's control flow in the shapes that the IR has. The code itself stays in the binary.
struct Statement {
  enum class Kind : uint8_t {
    Code,    ///< The phis and instructions of the block `label`.
    Edge,    ///< Gives the phis of the block `label` their values for an arrival from the block `from`.
    If,      ///< `first` or `second`.
    Loop,    ///< `first` is the body and `second` the step.
    Raise,   ///< Raises the flag `label`.
    Lower,   ///< Lowers it.
    Result,  ///< Notes the operand of `source` as the result of an inlined call.
    // These four end their list.
    Break,
    Continue,
    Return,
    Jump,  ///< Forward to the block `label`. None is left in a finished tree.
  };
  Kind kind = Kind::Code;
  Id label = 0;
  Id from = 0;
  const Instruction* source = nullptr;
  Condition condition;
  Statements first;
  Statements second;
};

enum class Returns : uint8_t {
  Kept,
  Inlined,  ///< A return only skips the rest of the tree.
};

/// Turns a function's structured blocks into a tree. Exits that the IR lacks (out of a switch, of an inlined function
/// or of a continue construct) become `else` branches where they can, and flags elsewhere; never extra loops.
Statements structure(const Binary& binary, const Function& function, Returns returns);

}  // namespace spate::spirv_frontend
