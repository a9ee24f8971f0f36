#pragma once

#include <string>
#include <vector>

namespace spate::cli {

/// One rule in the syntax that Make, Ninja and CMake share. Throws an Error for a path that it can't spell.
std::string depfile_text(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace spate::cli
