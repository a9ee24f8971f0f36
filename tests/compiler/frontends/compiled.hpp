#pragma once

#include <string>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::test {

/// What a front end made of one file.
struct Compiled {
  std::shared_ptr<Sources> sources = std::make_shared<Sources>();
  Diagnostics diagnostics;
  std::vector<ir::ValidModule> kernels;

  const ir::Module& only() const {
    if (kernels.size() != 1) throw Error("expected one kernel:\n" + diagnostics.render());
    return *kernels.front();
  }

  /// Each as "line: message".
  std::vector<std::string> errors() const {
    std::vector<std::string> found;
    for (const Diagnostic& one : diagnostics.all()) {
      if (one.severity == Severity::Error) found.push_back(std::to_string(one.span.line) + ": " + one.message);
    }
    return found;
  }
};

/// Each as "name: type", after "mut " if it is writable.
inline std::vector<std::string> parameters_of(const ir::Module& module) {
  std::vector<std::string> found;
  for (const ir::Global& global : module.globals) {
    if (global.space == ir::Space::Workgroup) continue;
    found.push_back((global.writable ? "mut " : "") + global.name + ": " + module.types.name(global.type));
  }
  return found;
}

inline std::vector<ir::Value> instructions_of(const ir::Module& module, ir::Op op) {
  std::vector<ir::Value> found;
  ir::walk(module, [&](ir::ValueId id) {
    if (module[id].op == op) found.push_back(module[id]);
  });
  return found;
}

}  // namespace spate::test
