#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::dsl {

class Observer;
class Program;

struct Options {
  /// Where an import is looked for when it isn't beside the file that imports it.
  std::vector<std::string> include_folders;
  /// -D NAME=VALUE: overrides a top-level `let` of that name, or else defines it.
  std::vector<std::pair<std::string, std::string>> defines;
  /// --attribute NAME=VALUE: overrides the source's.
  std::vector<std::pair<std::string, std::string>> attributes;
  /// Optional. The kernels that it rejects are neither checked nor lowered.
  std::function<bool(const Attributes&)> wanted;
  /// Optional; for editors.
  Observer* observer = nullptr;
};

/// Gives the sound kernels of a Splash file, and reports the faults of the rest. Imports are read by `Sources::load`.
std::vector<ir::ValidModule> compile(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics);
/// The same for a file that is parsed already.
std::vector<ir::ValidModule> compile(const Program& program, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics);

/// Shows the options' observer what it can of the main file's code that no kernel reached. It reports no fault.
void explore(const Program& program, const Options& options);

}  // namespace spate::dsl
