#include "spate/compiler/frontends/cuda/headers.hpp"

#include <array>

namespace spate::cuda_frontend {

std::span<const Header> shipped_headers() {
  static constexpr std::string_view kNarrowFloats = "#include <cuda_bf16.h>\n";
  static constexpr auto kHeaders = std::to_array<Header>({
#include "cuda_headers.inc"
      // Of these libraries, kernels use only what they include.
      {"cublas_v2.h", kNarrowFloats},
      {"cublasLt.h", kNarrowFloats},
      {"cudnn.h", kNarrowFloats},
  });
  return kHeaders;
}

}  // namespace spate::cuda_frontend
