#pragma once

#include <map>
#include <span>
#include <vector>

#include "spate/compiler/frontends/spirv/pointers.hpp"

namespace spate::spirv_frontend {

/// A SPIR-V pointer. It becomes IR only where it is used, so it can pass freely into inlined calls and out of blocks.
struct Place {
  Id variable = 0;
  Id type = 0;                    ///< Of what it points to.
  ir::ValueId local;              ///< The IR's variable, when that is in function memory.
  bool stored_once = false;       ///< So a load may take the value straight from the store.
  std::vector<ir::ValueId> path;  ///< Indices, as u32.
  ir::ValueId address;            ///< In place of a variable: the device address at which the path starts,
  Id pointee = 0;                 ///< and the type there.
};

/// The word on which an atomic operation works. Its scalar may differ from the operation's.
struct AtomicPlace {
  ir::ValueId pointer;
  bool ever_written = true;
};

/// The value of a variable of the Input storage class.
ir::ValueId load_builtin(const Binary& binary, TypeTable& types, Writer& writer, Id variable);

/// Loads and stores in each of SPIR-V's storage classes.
class Memory {
 public:
  Memory(const Binary& binary, TypeTable& types, Interface& interface)
      : binary_(binary), types_(types), interface_(interface), pointers_(interface) {}

  ir::ValueId load(Writer& writer, const Place& place);
  void store(Writer& writer, const Place& place, ir::ValueId value);
  /// `needs` is the scalar as which a byte-address buffer must hold the word.
  AtomicPlace atomic_place(Writer& writer, const Place& place, Scalar needs, bool writes);
  /// Zeroes those of the variables that are workgroup memory with an initial value. Call it at the kernel's start.
  void clear_workgroup_memory(Writer& writer, const std::set<Id>& variables);
  /// How many elements a member of a buffer's block has, which is an array with no length.
  ir::ValueId length(Writer& writer, const Place& place, uint32_t member);
  /// The device address of a place that has one.
  ir::ValueId device_address(Writer& writer, const Place& place) const;

  /// Calls `use` with the place. If that lies in one of a few buffers that an index picks as the kernel runs, it does
  /// so in a branch for each. `type` is that of the result, if there is one.
  ir::ValueId in_each_buffer(Writer& writer, const Place& place, Id type,
                             const std::function<ir::ValueId(const Place&)>& use);

  /// Completes the survey: a word of a byte-address buffer that only carries an f32 counts as one.
  void finish_survey(const ir::Module& module);

 private:
  struct Access {
    BufferKey key;
    BoundBuffer buffer;
    Id block = 0;
    std::span<const ir::ValueId> path;
    Address start;  ///< Of the block.
  };
  /// What lies at an address.
  struct Spot {
    Address address;
    Laid laid;
  };
  struct Stored {
    ir::ValueId value;
    ir::BlockId block;
  };
  /// What was stored in the members of a struct since the last branch or loop.
  struct Members {
    ir::BlockId block;
    uint32_t block_count = 0;
    std::map<uint64_t, ir::ValueId> values;
  };

  bool is_in_buffer(const Place& place) const;
  Access access(Writer& writer, const Place& place, bool writes);
  ir::ValueId pointer_to(Writer& writer, const Place& place);
  Spot follow(const ir::Module& module, Spot spot, std::span<const ir::ValueId> path) const;
  Spot spot_of(const Writer& writer, const Access& access) const;
  Spot part_of(Spot whole, uint32_t index) const;
  ir::ValueId load_parts(Writer& writer, const BufferKey& key, const Spot& spot);
  void store_parts(Writer& writer, const BufferKey& key, const Spot& spot, ir::ValueId value);
  Members& recent_members(const Writer& writer, ir::ValueId variable);
  ir::ValueId load_local(Writer& writer, const Place& place);
  void store_local(Writer& writer, const Place& place, ir::ValueId value);
  ir::ValueId load_uniform(Writer& writer, const Place& place);
  ir::ValueId load_uniforms(Writer& writer, Id variable, Id type, std::vector<uint32_t>& path);

  const Binary& binary_;
  TypeTable& types_;
  Interface& interface_;
  Pointers pointers_;
  std::map<Id, ir::ValueId> workgroup_;
  std::map<ir::ValueId, Stored> stored_;
  std::map<ir::ValueId, Members> members_;
  std::vector<std::pair<BufferKey, ir::ValueId>> loaded_words_;
};

}  // namespace spate::spirv_frontend
