#pragma once

#include "spate/compiler/frontends/cuda/messages.hpp"

namespace spate::cuda_frontend {

/// Parses the source, and translates each of its kernels. `sources` gets the files that the reply's spans point to.
Reply compile_kernels(const Request& request, std::shared_ptr<Sources>& sources);

}  // namespace spate::cuda_frontend
