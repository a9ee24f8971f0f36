#include "spate/compiler/frontends/slang/library.hpp"

#include <filesystem>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::slang_frontend {

std::string_view bytes_of(const Owned<ISlangBlob>& blob) {
  return blob ? std::string_view(static_cast<const char*>(blob->getBufferPointer()), blob->getBufferSize()) : "";
}

Library& Library::get() {
  static Library* const library = [] {
    // The interfaces change between releases, so only the file that goes with the header will do.
    const std::filesystem::path found = SPATE_SLANG_LIBRARY;
    const std::filesystem::path lib = executable_folder() / ".." / "lib";
    const SharedLibrary code("Slang, which compiles .slang sources", {lib / "spate/bundled" / found.filename(),
                                                                      lib / found.filename(), found, found.filename()});
    slang::IGlobalSession* session = nullptr;
    const auto create = code.function<decltype(&slang_createGlobalSession)>("slang_createGlobalSession");
    if (const SlangResult result = create(SLANG_API_VERSION, &session); SLANG_FAILED(result)) {
      fail("Slang could not start: error {:#x}", static_cast<uint32_t>(result));
    }
    // Left to itself, Slang finds its plug-in by its own RUNPATH, which a sanitizer's dlopen ignores.
    session->setDownstreamCompilerPath(SLANG_PASS_THROUGH_SPIRV_OPT,
                                       std::filesystem::path(code.path()).parent_path().c_str());
    return new Library{.code = code, .session = session};
  }();
  return *library;
}

}  // namespace spate::slang_frontend
