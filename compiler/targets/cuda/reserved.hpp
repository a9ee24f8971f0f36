#pragma once

#include <string_view>

namespace spate::targets::cuda {

/// Keywords, what may be a macro, and the builtins and helpers that the printer writes. Any other name of CUDA's is
/// safely hidden, as the code has a namespace of its own.
bool is_reserved(std::string_view word);

}  // namespace spate::targets::cuda
