#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

/// A scalar or a vector, with each component's bits zero-extended.
struct Literal {
  Scalar scalar = Scalar::U32;
  uint32_t count = 1;
  std::array<uint64_t, 4> bits{};
};

/// Whether the result follows from the operands alone: Convert, Bitcast, Select, and the arithmetic with a signature.
bool can_evaluate(Op op);

/// What an operation means, edge cases included: the definition that folding uses and that every target must match.
/// `result` and `count` are the result's type. Each step of a compound float operation is rounded, and none is fused.
Literal evaluate(Op op, std::span<const Literal> operands, Scalar result, uint32_t count);

/// The value of a constant, or of a vector constructed from constants.
std::optional<Literal> literal_of(const Module& module, ValueId value);

/// The number that the bits stand for, and back. To an integer it truncates and saturates.
double to_number(Scalar scalar, uint64_t bits);
uint64_t from_number(Scalar scalar, double value);
/// An integer's bits, extended with its sign if it has one.
int64_t to_integer(Scalar scalar, uint64_t bits);
/// Digits enough to give back the bits: "1", "2.5", "-inf", "nan", "true".
std::string to_text(Scalar scalar, uint64_t bits);

}  // namespace spate::ir
