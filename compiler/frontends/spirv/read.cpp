#include "spate/compiler/frontends/spirv/read.hpp"

#include <map>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/constants.hpp"
#include "spate/compiler/frontends/spirv/kernel.hpp"

namespace spate::spirv_frontend {

std::vector<ir::ValidModule> compile(std::string_view bytes, const std::string& path,
                                     const std::shared_ptr<Sources>& sources, const Options& options,
                                     Diagnostics& diagnostics) {
  const Span whole{.file = &sources->add(path, "")};
  std::optional<Binary> binary;
  try {
    binary.emplace(bytes, Rules::Vulkan);
    specialize(*binary, options.defines);
  } catch (const Error& error) {
    diagnostics.error(whole, error.what());
    return {};
  }

  // The files that the binary names may be gone or changed, so only the text that it embeds is shown.
  std::map<Id, const SourceFile*> files;
  const auto find_file = [&](Id id) {
    const SourceFile*& file = files[id];
    if (file == nullptr) file = &sources->add((*binary)[id].text(0), binary->source_texts[id]);
    return file;
  };
  const Origin origin{.sources = sources, .span = whole, .find_file = find_file, .overrides = options.attributes};

  std::vector<ir::ValidModule> kernels;
  bool any = false;
  for (const EntryPoint& entry : binary->entry_points) {
    if (entry.model != SpvExecutionModelGLCompute) continue;
    any = true;
    if (auto kernel = read_kernel(*binary, entry, entry.name, origin, diagnostics))
      kernels.push_back(std::move(*kernel));
  }
  if (!any) diagnostics.error(whole, "there is no compute entry point");
  return kernels;
}

}  // namespace spate::spirv_frontend
