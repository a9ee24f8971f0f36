#pragma once

#include <span>
#include <string_view>

namespace spate::cuda_frontend {

struct Header {
  std::string_view name;
  std::string_view text;
};

/// The files of `include`, which stand in for the CUDA toolkit's.
std::span<const Header> shipped_headers();

}  // namespace spate::cuda_frontend
