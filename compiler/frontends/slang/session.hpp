#pragma once

#include "spate/compiler/frontends/slang/compile.hpp"

namespace spate::slang_frontend {

/// `compile`, in a build that has Slang.
std::vector<ir::ValidModule> compile_in_session(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                                const Options& options, Diagnostics& diagnostics);

}  // namespace spate::slang_frontend
