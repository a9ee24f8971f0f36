#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "spate/compiler/frontends/cuda/clang/unit.hpp"

namespace spate::cuda_frontend {

/// What is constant of one `kernel<<<grid, block, shared_bytes>>>`.
struct Launch {
  const clang::Decl* kernel = nullptr;  ///< A function's first declaration; or a template's, for all its instances.
  clang::SourceLocation place;
  std::optional<std::array<int64_t, 3>> block;
  std::optional<int64_t> shared_bytes;

  bool is_of(const clang::FunctionDecl& function) const;
};

struct Inventory {
  Functions kernels;   ///< The definitions and the instances, in order.
  Functions declared;  ///< Every `__global__` declaration.
  std::vector<Launch> launches;
};

/// A variable of the host counts as a constant when it starts as one and is only ever read.
Inventory take_inventory(clang::ASTContext& context);

}  // namespace spate::cuda_frontend
