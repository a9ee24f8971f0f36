#pragma once

#include <optional>
#include <string>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

/// How deeply blocks may nest in a function, and calls, and types.
inline constexpr uint32_t kDeepestNesting = 200;

/// The first rule of the IR that the module breaks, if any. Safe on any module, however damaged.
std::optional<std::string> find_fault(const Module& module);

/// A module that has passed the validator. Emitters take nothing else.
class ValidModule {
 public:
  /// Throws an InternalError: whoever built the module should have refused the source.
  explicit ValidModule(Module module);

  const Module& operator*() const { return module_; }
  const Module* operator->() const { return &module_; }

 private:
  Module module_;
};

}  // namespace spate::ir
