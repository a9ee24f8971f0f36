#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spate/compiler/frontends/spirv/kernel.hpp"
#include "spate/compiler/frontends/spirv/types.hpp"
#include "spate/compiler/frontends/spirv/writer.hpp"

namespace spate::spirv_frontend {

/// Which buffer: the one at a binding, one of an array of them there, or the one that a uniform field picks.
/// With a field, a slot is the component of a vector that picks it.
struct BufferKey {
  uint64_t binding = 0;    ///< The descriptor set is in the upper half.
  size_t declaration = 0;  ///< Tells apart a source's buffers at one binding, as those in the registers t0 and u0 are.
  std::optional<uint64_t> slot;
  std::optional<size_t> field;

  auto operator<=>(const BufferKey&) const = default;
};

struct BufferUse {
  Id variable = 0;      ///< The first that leads to it; none if only a pointer does.
  std::set<Id> blocks;  ///< The types through which it is seen.
  ir::ScalarSet scalars = 0;
  bool written = false;
  bool measured = false;  ///< The kernel asks for its length.
  bool in_words = false;  ///< Its floats take an atomic operation that only integers have.
  bool coherent = false;
};

/// A kernel's parameters depend on what its code does, so it is translated twice. The first time fills this in.
using Survey = std::map<BufferKey, BufferUse>;

struct BoundBuffer {
  ir::ValueId pointer;
  /// Whether its elements are those of the source. If not, they are scalars, and accesses go by byte offsets.
  bool typed = false;
  bool written = true;
  ir::ValueId bytes;  ///< The pointer of the uniform that gives its size.
};

enum class Resource : uint8_t { None, Buffer, BufferArray, Uniforms };
Resource resource_of(const Binary& binary, Id variable);

/// Whether a uniform of this type is a parameter for each of its parts.
inline bool has_uniform_parts(const Instruction& type) {
  return type.op == SpvOpTypeStruct || type.op == SpvOpTypeArray || type.op == SpvOpTypeMatrix;
}

/// Turns descriptors and push constants into buffer and uniform parameters.
class Interface {
 public:
  /// With no `earlier` survey, it takes one, and all buffers are one stand-in.
  Interface(const Binary& binary, const Origin& origin, TypeTable& types, ir::Module& module, const Survey* earlier);

  void declare(const std::set<Id>& variables);

  /// The value of a scalar or a vector in a block of uniforms.
  ir::ValueId load_field(Writer& writer, Id variable, const std::vector<uint32_t>& path);
  /// The pointer of the buffer that stands for a long array there, if it is one.
  ir::ValueId table_at(Id variable, const std::vector<uint32_t>& path) const;
  /// The number of the field that the value is, if it is one.
  std::optional<size_t> field_of(ir::ValueId value) const;
  /// Whether the value is an integer field, or was made of one in a way that lets it still pick a buffer.
  bool holds_field(ir::ValueId value) const;

  /// `index` picks from an array of buffers.
  BufferKey find_buffer(Id variable, ir::ValueId index);
  /// The buffer that an index into an array of them picks before the kernel runs, if any.
  std::optional<BufferKey> picked_by(Id variable, ir::ValueId index) const;
  BufferKey pointed_to_by(ir::ValueId field);
  BoundBuffer buffer(const BufferKey& key) const;
  /// Where an access is recorded.
  BufferUse& use(const BufferKey& key) { return survey_[key]; }
  bool is_untyped(const BufferKey& key) const;
  Survey& survey() { return survey_; }
  /// The pointers of the buffers whose stores other workgroups are meant to see.
  std::set<ir::ValueId> coherent_buffers() const;

  /// Reports each place where the finished code takes a buffer's field for a number.
  void check_index_fields(Diagnostics& diagnostics) const;

 private:
  struct Field {
    std::string name;
    std::string block;
    Id type = 0;
    bool is_table = false;
    ir::ValueId pointer;  ///< None once it picks a buffer.
  };
  /// A global that waits for its turn.
  struct Parameter {
    ir::Global global;
    ir::ValueId* pointer = nullptr;
  };

  void add_fields(Id variable, Id type, const std::string& name, std::vector<uint32_t>& path);
  uint64_t count_uniforms(Id type, uint32_t depth) const;
  void tell_fields_apart();
  void add_field_parameters(size_t index, std::vector<Parameter>& parameters);
  void add_buffer_parameters(const BufferKey& key, const BufferUse& use, std::vector<Parameter>& parameters);
  void add_in_order(std::vector<Parameter> parameters);
  std::string name_of_buffer(Id variable) const;
  uint64_t binding_of(Id variable) const;
  BufferKey key_of(Id variable, std::optional<uint64_t> slot = {}) const;
  const Declaration* declaration_of(const std::string& name) const;

  const Binary& binary_;
  const Origin& origin_;
  TypeTable& types_;
  ir::Module& module_;
  const Survey* earlier_;
  Survey survey_;
  std::vector<Declaration> declarations_;
  ir::ValueId stand_in_;
  std::vector<Field> fields_;
  std::map<std::pair<Id, std::vector<uint32_t>>, size_t> field_at_;
  std::map<ir::ValueId, size_t> field_values_;
  std::map<BufferKey, BoundBuffer> buffers_;
};

}  // namespace spate::spirv_frontend
