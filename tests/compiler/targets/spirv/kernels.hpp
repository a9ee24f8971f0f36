#pragma once

#include <string>
#include <string_view>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/dsl/lower/compile.hpp"

namespace spate::test {

/// The IR of a Splash kernel with these fields.
inline ir::ValidModule lower(std::string_view fields) {
  const auto sources = std::make_shared<Sources>();
  Diagnostics diagnostics;
  const SourceFile& file = sources->add("test.splash", fmt::format("{{ test: {{\n{}\n}} }}", fields));
  std::vector<ir::ValidModule> modules = dsl::compile(file, sources, {}, diagnostics);
  if (diagnostics.has_errors()) fail("{}", diagnostics.render());
  return std::move(modules.at(0));
}

}  // namespace spate::test
