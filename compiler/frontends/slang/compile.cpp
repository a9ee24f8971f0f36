#include "spate/compiler/frontends/slang/compile.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/slang/session.hpp"

namespace spate::slang_frontend {

std::vector<ir::ValidModule> compile(const SourceFile& file, [[maybe_unused]] const std::shared_ptr<Sources>& sources,
                                     [[maybe_unused]] const Options& options,
                                     [[maybe_unused]] Diagnostics& diagnostics) {
#ifdef SPATE_SLANG_LIBRARY
  return compile_in_session(file, sources, options, diagnostics);
#else
  fail("cannot compile {}: Spate was built without Slang; put slang.h and libslang-compiler on CMAKE_PREFIX_PATH",
       file.path());
#endif
}

}  // namespace spate::slang_frontend
