#pragma once

#include <map>
#include <set>

#include "spate/compiler/frontends/spirv/interface.hpp"
#include "spate/compiler/frontends/spirv/words.hpp"

namespace spate::spirv_frontend {

/// Device addresses. One is held as a u64: the sum of a uniform field, which becomes a buffer, and of an offset. An
/// access takes the sum apart again, so that none of it is left in the finished code.
class Pointers {
 public:
  explicit Pointers(Interface& interface) : interface_(interface) {}

  struct Target {
    ir::ValueId field;  ///< None for a constant, such as null.
    Address address;    ///< With no buffer yet.
  };
  /// Throws an Error unless the pointer comes from exactly one field, or is a constant.
  Target take_apart(Writer& writer, ir::ValueId pointer) const;

  /// What a variable that changes holds of a pointer: its offset. All its pointers must lead into one buffer.
  ir::ValueId to_variable(Writer& writer, ir::ValueId variable, ir::ValueId pointer);
  ir::ValueId from_variable(Writer& writer, ir::ValueId variable, ir::ValueId offset);

 private:
  Interface& interface_;
  std::map<ir::ValueId, ir::ValueId> fields_;  ///< By variable.
  std::set<ir::ValueId> read_without_field_;
};

/// The u64 `base` moved on by an address's bytes and terms.
ir::ValueId advance(Writer& writer, ir::ValueId base, const Address& by);

}  // namespace spate::spirv_frontend
