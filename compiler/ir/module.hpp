#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spate/compiler/base/attributes.hpp"
#include "spate/compiler/base/source.hpp"
#include "spate/compiler/ir/op.hpp"
#include "spate/compiler/ir/type.hpp"

namespace spate::ir {

struct Value;
struct Block;
struct Function;
struct Global;
using ValueId = Handle<Value>;
using BlockId = Handle<Block>;
using FunctionId = Handle<Function>;
using GlobalId = Handle<Global>;

/// An instruction, and the result that it defines once. It may be used later in its block and in the blocks nested
/// there; anything else goes through a variable. Pointers are only indexed, loaded, stored and used in atomics, never
/// passed, returned or selected, so each leads back to one variable or global.
struct Value {
  Op op = Op::Constant;
  TypeId type;
  std::vector<ValueId> operands;
  std::array<BlockId, 2> blocks;  ///< Of an if or a loop; both always exist.
  uint64_t immediate = 0;         ///< A constant's bits, zero-extended; a global's or a callee's index.
  bool native = false;            ///< The target's own instruction will do: the edge cases are guarded, or can't occur.
  bool exact = false;             ///< Never fused or reordered, whatever the kernel's mode.
  std::string name;               ///< The source's name for it, if any: any text, and not unique.
  Span span;

  GlobalId global() const { return {static_cast<uint32_t>(immediate)}; }
  bool calls() const { return op == Op::Call || op == Op::TileMap; }
  FunctionId callee() const { return {static_cast<uint32_t>(immediate)}; }
  ValueId operand(TileOperand which) const { return operands[static_cast<size_t>(which)]; }
};

/// A jump can only be last.
struct Block {
  std::vector<ValueId> values;
};

/// No recursion. One with a result returns on every path.
struct Function {
  std::string name;
  std::vector<ValueId> parameters;
  TypeId result;
  BlockId body;
  Span span;
};

/// What the host puts in a global. Passes add all but the first.
enum class Role : uint8_t {
  Declared,       ///< The caller's argument; or workgroup memory.
  ElementOffset,  ///< u32: where the view of `parameters[0]` starts in its binding, in steps of `unit` bytes.
  DynamicValues,  ///< A buffer of u32: the uniforms that change between replays.
  DynamicIndex,   ///< u32: where in that buffer the uniform `parameters[0]` starts.
  GroupOffset,    ///< vec3u: the first workgroup of this piece of a split grid.
  GroupCount,     ///< vec3u: the size of the whole of a split grid.
  Zero,           ///< u32: a zero that no driver can fold.
  TensorMap,      ///< CUDA: describes a view of `parameters[0]` to the copy engine; `unit` says which of the maps.
};

/// A buffer (an array with no length), a uniform (a scalar or a vector) or workgroup memory (any sized type).
struct Global {
  std::string name;
  Space space = Space::Buffer;
  TypeId type;
  bool writable = false;  ///< Of a buffer.
  Role role = Role::Declared;
  /// The declared parameters that it stands for, numbered in declaration order; several when views share a binding.
  std::vector<uint32_t> parameters;
  uint32_t unit = 1;  ///< Of an ElementOffset.
  ValueId pointer;
  Span span;
};

/// One kernel, with all that it calls. Arenas may hold what the entry point doesn't reach; that counts for nothing.
struct Module {
  Attributes attributes;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  FloatMode float_mode = FloatMode::Default;
  FunctionId entry;  ///< No parameters and no result.
  /// Optional. Gives the number of workgroups as a vec3u, by integer arithmetic on uniforms with no branch or loop.
  FunctionId grid;
  /// Optional, and limited as the grid is. Gives a bool: whether the kernel applies to these uniforms.
  FunctionId guard;
  uint32_t tile_stages = 0;  ///< How many turns of a loop may have their tiles in flight; 0 leaves it to the target.
  Span span;
  std::shared_ptr<const Sources> sources;  ///< Keeps the spans' files alive.

  Types types;
  Arena<Global> globals;
  Arena<Function> functions;
  Arena<Block> blocks;
  Arena<Value> values;
  std::map<std::pair<TypeId, uint64_t>, ValueId> constants;  ///< Each is held once; see Builder::constant.

  Value& operator[](ValueId id) { return values[id]; }
  Block& operator[](BlockId id) { return blocks[id]; }
  Function& operator[](FunctionId id) { return functions[id]; }
  Global& operator[](GlobalId id) { return globals[id]; }
  const Value& operator[](ValueId id) const { return values[id]; }
  const Block& operator[](BlockId id) const { return blocks[id]; }
  const Function& operator[](FunctionId id) const { return functions[id]; }
  const Global& operator[](GlobalId id) const { return globals[id]; }
  const Type& operator[](TypeId id) const { return types[id]; }

  const Type& type_of(ValueId id) const { return types[values[id].type]; }
  /// The bits of a scalar constant.
  std::optional<uint64_t> constant_bits(ValueId id) const {
    return values[id].op == Op::Constant ? std::optional(values[id].immediate) : std::nullopt;
  }
};

}  // namespace spate::ir
