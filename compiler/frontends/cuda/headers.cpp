#include "spate/compiler/frontends/cuda/headers.hpp"

#include <array>

namespace spate::cuda_frontend {

std::span<const Header> shipped_headers() {
  static constexpr auto kHeaders = std::to_array<Header>({
#include "cuda_headers.inc"
  });
  return kHeaders;
}

}  // namespace spate::cuda_frontend
