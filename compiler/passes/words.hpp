#pragma once

#include <span>
#include <vector>

#include "spate/compiler/ir/builder.hpp"

namespace spate::passes {

// For passes that reshape memory: values as the 32-bit words that hold them, lowest bits first.

/// A scalar of up to four bytes as a u32, extended with zeros.
ir::ValueId to_bits(ir::Builder& builder, ir::ValueId scalar);
/// The scalar in the low bits of a u32.
ir::ValueId from_bits(ir::Builder& builder, Scalar scalar, ir::ValueId bits);

uint32_t word_count(const ir::Module& module, ir::TypeId type);
/// Of scalars and vectors.
std::vector<ir::ValueId> to_words(ir::Builder& builder, ir::ValueId value);
ir::ValueId from_words(ir::Builder& builder, ir::TypeId type, std::span<const ir::ValueId> words);

/// Shifts of a u32 by a count that is known to be under 32.
ir::ValueId shift_up(ir::Builder& builder, ir::ValueId bits, ir::ValueId count);
ir::ValueId shift_down(ir::Builder& builder, ir::ValueId bits, ir::ValueId count);

}  // namespace spate::passes
