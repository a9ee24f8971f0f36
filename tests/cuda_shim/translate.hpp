#pragma once

#include <span>
#include <string>

#include "spate/compiler/package/program.hpp"

namespace spate::test::cuda_shim {

/// Host C++ that needs no header. For each program i it exports `void launch_i(Host*, const char* argument_block)`.
std::string translate(std::span<const Program> programs);

}  // namespace spate::test::cuda_shim
