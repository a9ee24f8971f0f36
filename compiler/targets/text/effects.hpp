#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::text {

/// Weakest first.
enum class Effect : uint8_t {
  None,
  ReadsMemory,  ///< It reads a buffer or workgroup memory.
  Ordered,      ///< It writes them, or meets other invocations.
};

/// What instructions do outside their own function's variables, through calls too.
class Effects {
 public:
  explicit Effects(const ir::Module& module);

  /// Leaves out the blocks nested in it.
  Effect of(const ir::Value& value) const;

 private:
  const ir::Module& module_;
  std::vector<Effect> of_function_;
};

}  // namespace spate::targets::text
