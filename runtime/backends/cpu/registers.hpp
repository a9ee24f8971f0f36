#pragma once

#include <cstdint>
#include <vector>

#include "spate/runtime/backends/cpu/code.hpp"

namespace spate::backends::cpu {

/// The local indices of the invocations that run an instruction together, in rising order.
using Lanes = std::vector<uint32_t>;

/// Every register of a workgroup. One register's values for all invocations lie side by side.
class Registers {
 public:
  explicit Registers(const Code& code) : code_(code), bits_(size_t{code.register_count()} * code.invocations()) {
    for (const ir::ValueId constant : code.constants()) {
      std::fill_n(row(constant), code.invocations(), code.module()[constant].immediate);
    }
  }

  /// One scalar of a value, by local index.
  uint64_t* row(ir::ValueId value, size_t leaf = 0) {
    return &bits_[(code_.first_register(value) + leaf) * code_.invocations()];
  }

 private:
  const Code& code_;
  std::vector<uint64_t> bits_;
};

}  // namespace spate::backends::cpu
