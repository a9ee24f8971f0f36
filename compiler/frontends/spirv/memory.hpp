#pragma once

#include <map>
#include <span>
#include <vector>

#include "spate/compiler/frontends/spirv/interface.hpp"
#include "spate/compiler/frontends/spirv/words.hpp"

namespace spate::spirv_frontend {

/// A SPIR-V pointer. It becomes IR only where it is used, so it can pass freely into inlined calls and out of blocks.
struct Place {
  Id variable = 0;
  Id type = 0;                    ///< Of what it points to.
  ir::ValueId local;              ///< The IR's variable, when that is in function memory.
  bool stored_once = false;       ///< So a load may take the value straight from the store.
  std::vector<ir::ValueId> path;  ///< Indices, as u32.
};

/// The word on which an atomic operation works. Its scalar may differ from the operation's.
struct AtomicPlace {
  ir::ValueId pointer;
  bool ever_written = true;
};

/// Loads and stores in each of SPIR-V's storage classes.
class Memory {
 public:
  Memory(const Binary& binary, TypeTable& types, Interface& interface)
      : binary_(binary), types_(types), interface_(interface) {}

  ir::ValueId load(Writer& writer, const Place& place);
  void store(Writer& writer, const Place& place, ir::ValueId value);
  /// `needs` is the scalar as which a byte-address buffer must hold the word.
  AtomicPlace atomic_place(Writer& writer, const Place& place, Scalar needs, bool writes);

  /// Completes the survey: a word of a byte-address buffer that only carries an f32 counts as one.
  void finish_survey(const ir::Module& module);

 private:
  struct Access {
    BufferKey key;
    BoundBuffer buffer;
    Id block = 0;
    std::span<const ir::ValueId> path;
  };
  struct Stored {
    ir::ValueId value;
    ir::BlockId block;
  };

  bool is_in_buffer(const Place& place) const;
  Access access(const Place& place, bool writes);
  ir::ValueId pointer_to(Writer& writer, const Place& place);
  Address address_of(const Writer& writer, const Access& access) const;
  Address address_of_part(Address whole, Id type, uint32_t index) const;
  ir::ValueId load_parts(Writer& writer, const BufferKey& key, const Address& address, Id type);
  void store_parts(Writer& writer, const BufferKey& key, const Address& address, Id type, ir::ValueId value);
  ir::ValueId load_uniforms(Writer& writer, Id variable, Id type, std::vector<uint32_t>& path);
  ir::ValueId load_builtin(Writer& writer, Id variable);

  const Binary& binary_;
  TypeTable& types_;
  Interface& interface_;
  std::map<Id, ir::ValueId> workgroup_;
  std::map<ir::ValueId, Stored> stored_;
  std::vector<std::pair<BufferKey, ir::ValueId>> loaded_words_;
};

}  // namespace spate::spirv_frontend
