#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "spate/compiler/frontends/spirv/writer.hpp"

namespace spate::spirv_frontend {

/// A place in a buffer of scalars, in bytes: `bytes` plus each index times its stride.
struct Address {
  ir::ValueId buffer;
  uint64_t bytes = 0;
  std::vector<std::pair<ir::ValueId, uint32_t>> terms;
};

/// A pointer to the buffer's element that holds the address.
ir::ValueId element_at(Writer& writer, const Address& address);

// Either the buffer's elements are of the scalar's size, or they are u32.
ir::ValueId load_scalar(Writer& writer, const Address& address, Scalar scalar);
/// A store to part of a word is atomic, so it never disturbs the rest.
void store_scalar(Writer& writer, const Address& address, ir::ValueId value);

/// In a kernel that stores parts of words, makes atomic each load from a buffer of which only a part is used. The rest
/// of its word may be changing, if only through another view, and a plain load would race with that.
void load_parts_of_words_atomically(ir::Module& module);

/// The instructions that take each value.
using Users = std::map<ir::ValueId, std::vector<ir::ValueId>>;
Users users_of(const ir::Module& module);

/// Whether a loaded word only ever becomes an f32.
bool only_becomes_f32(const ir::Module& module, const Users& users, ir::ValueId word);
/// Whether a stored word is the bits of an f32, or zero.
bool came_from_f32(const ir::Module& module, ir::ValueId word);

}  // namespace spate::spirv_frontend
