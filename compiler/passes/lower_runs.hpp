#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct RunOptions {
  /// Where the target can point into an array with another type.
  bool casts_buffers = false;
  bool casts_workgroup_memory = false;
  /// Whether a store to one component of a vector leaves the others alone.
  bool stores_components = false;
  /// The parameters whose runs are moved element by element.
  std::vector<uint32_t> narrow_buffers;
};

/// Turns each LoadRun and StoreRun into loads and stores of pieces, of up to 16 bytes. It comes before lower_bf16.
///
/// Where the target can cast, a piece's pointer is a wide element: an Element that is `native`, and points to the
/// piece that starts at its index. Elsewhere the array becomes one of pieces, if its other accesses allow.
void lower_runs(ir::Module& module, const RunOptions& options);

/// For the interpreter: moves every run element by element, after asserting that its index is a multiple of its count.
void check_and_split_runs(ir::Module& module);

inline bool is_wide_element(const ir::Value& value) { return value.op == ir::Op::Element && value.native; }

}  // namespace spate::passes
