#include "spate/compiler/passes/lower_runs.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {
namespace {

using ir::Builder;
using ir::Module;
using ir::Op;
using ir::TypeId;
using ir::ValueId;

constexpr uint64_t kWidestPiece = 16;

bool is_run(const ir::Value& value) { return value.op == Op::LoadRun || value.op == Op::StoreRun; }

TypeId array_of(const Module& module, const ir::Value& run) {
  return run.op == Op::LoadRun ? run.type : module[run.operands[1]].type;
}

/// What a run's place and size are sure to be multiples of; 0 if its elements have padding or several types.
uint64_t alignment_of_run(const Module& module, const ir::Value& run) {
  const ir::Types& types = module.types;
  const ir::Type& element = module[module[array_of(module, run)].element];
  if (!element.is_scalar_or_vector() || element.count == 3 || element.scalar == Scalar::Bool) return 0;
  uint64_t bytes = std::gcd(kWidestPiece, types.size_of(array_of(module, run)));
  for (ValueId outer = module[run.operands[0]].operands[0]; module[outer].op == Op::Element;) {
    const ir::Value& step = module[outer];
    outer = step.operands[0];
    const TypeId whole = module.type_of(outer).element;
    bytes = std::gcd(bytes, module[whole].kind == ir::TypeKind::Struct
                                ? types.offset_of(whole, static_cast<uint32_t>(module[step.operands[1]].immediate))
                                : types.stride_of(module[whole].element));
  }
  return bytes;
}

/// The type that moves so many bytes of elements at once: a vector of their scalar if one is that long, or of words.
TypeId piece_type(ir::Types& types, TypeId element, uint64_t bytes) {
  if (bytes < 4 || bytes <= types.size_of(element)) return element;
  const Scalar scalar = bytes <= uint64_t{4} * bytes_of(types[element].scalar) ? types[element].scalar : Scalar::U32;
  return types.vector(scalar, static_cast<uint32_t>(bytes / bytes_of(scalar)));
}

std::vector<ValueId> parts_of(Builder& builder, ValueId whole) {
  std::vector<ValueId> parts(builder.module.type_of(whole).count);
  for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = builder.extract(whole, i);
  return parts;
}

/// The same bytes as values of another type. Both types are scalars or vectors.
std::vector<ValueId> regroup(Builder& builder, const std::vector<ValueId>& values, TypeId type) {
  Module& module = builder.module;
  if (module[values[0]].type == type) return values;
  std::vector<ValueId> scalars;
  for (const ValueId value : values) scalars.append_range(parts_of(builder, value));
  const auto in_groups = [&](TypeId group) {
    std::vector<ValueId> groups;
    const uint32_t count = module[group].count;
    for (auto at = scalars.begin(); at != scalars.end(); at += count) {
      groups.push_back(builder.construct(group, {at, at + count}));
    }
    return groups;
  };
  const Scalar from = module.type_of(values[0]).scalar;
  if (const Scalar to = module[type].scalar; from != to) {
    const std::vector<ValueId> words = in_groups(module.types.vector(from, 4 / bytes_of(from)));
    scalars.clear();
    for (const ValueId word : words) {
      scalars.append_range(parts_of(builder, builder.bitcast(module.types.vector(to, 4 / bytes_of(to)), word)));
    }
  }
  return in_groups(type);
}

/// The pointer to a run's piece of that number.
using PieceAt = std::function<ValueId(uint32_t)>;

ValueId move_in_pieces(Builder& builder, const ir::Value& run, TypeId piece, const PieceAt& piece_at) {
  Module& module = builder.module;
  if (run.op == Op::StoreRun) {
    const std::vector<ValueId> pieces = regroup(builder, parts_of(builder, run.operands[1]), piece);
    for (uint32_t i = 0; i < pieces.size(); ++i) builder.store(piece_at(i), pieces[i]);
    return {};
  }
  const TypeId element = module[run.type].element;
  std::vector<ValueId> pieces(module[run.type].count /
                              (module.types.stride_of(piece) / module.types.stride_of(element)));
  for (uint32_t i = 0; i < pieces.size(); ++i) pieces[i] = builder.load(piece_at(i));
  return builder.construct(run.type, regroup(builder, pieces, element));
}

/// For an array that keeps its type.
ValueId move_in_place(Builder& builder, const ir::Value& run, uint64_t piece_bytes) {
  Module& module = builder.module;
  const ir::Value& first = module[run.operands[0]];
  const TypeId element = module[first.type].element;
  const TypeId piece = piece_type(module.types, element, piece_bytes);
  const auto step = static_cast<uint32_t>(module.types.stride_of(piece) / module.types.stride_of(element));
  return move_in_pieces(builder, run, piece, [&](uint32_t i) {
    return builder.append(
        {.op = Op::Element,
         .type = module.types.pointer(module[first.type].space, piece),
         .operands = {first.operands[0], builder.op(Op::Add, {first.operands[1], builder.u32(i * step)})},
         .native = piece != element});
  });
}

/// Makes the innermost arrays of a global arrays of pieces.
class Reshaping {
 public:
  Reshaping(Module& module, ir::GlobalId global) : module_(module), global_(global), element_(module[global].type) {
    while (module_[element_].kind == ir::TypeKind::Array) {
      length_ = module_[element_].count;
      element_ = module_[element_].element;
    }
  }

  /// Leaves it alone if no piece would serve all its accesses.
  void apply(const RunOptions& options) {
    uint64_t bytes = std::gcd(kWidestPiece, length_ * module_.types.stride_of(element_));
    ir::walk(module_, [&](ValueId id) {
      const ir::Value& value = module_[id];
      if (reaches(value) && value.op != Op::Element) bytes = std::min(bytes, widest_piece_for(value, options));
    });
    piece_ = piece_type(module_.types, element_, bytes);
    if (piece_ == element_) return;
    per_piece_ = static_cast<uint32_t>(bytes / module_.types.stride_of(element_));

    retype(module_, global_, reshaped(module_[global_].type));
    std::set<ValueId> old_pointers;
    ir::rewrite(module_, [&](Builder& builder, ValueId id) {
      ir::Value& value = module_[id];
      if (!reaches(value)) return id;
      if (value.op != Op::Element) return access(builder, id);
      const TypeId pointee = module_[value.type].element;
      if (pointee == element_) return *old_pointers.insert(id).first;
      value.type = module_.types.pointer(module_[global_].space, reshaped(pointee));
      return id;
    });
    ir::rewrite(module_, [&](Builder&, ValueId id) { return old_pointers.contains(id) ? ValueId{} : id; });
  }

 private:
  bool reaches(const ir::Value& value) const {
    return std::ranges::any_of(value.operands,
                               [&](ValueId id) { return ir::root_of(module_, id) == module_[global_].pointer; });
  }

  uint64_t widest_piece_for(const ir::Value& access, const RunOptions& options) const {
    if (access.op != Op::Load && access.op != Op::Store && !is_run(access)) return 0;
    if (module_.type_of(access.operands[0]).element != element_) return 0;
    if (is_run(access)) return alignment_of_run(module_, access);
    // A lone element becomes a component. A buffer's last piece may be cut short, so it has none.
    const bool fits = module_[element_].kind == ir::TypeKind::Scalar && module_[element_].scalar != Scalar::Bool &&
                      module_[global_].space == ir::Space::Workgroup &&
                      (access.op == Op::Load || options.stores_components);
    return fits ? 4 * module_.types.size_of(element_) : 0;
  }

  TypeId reshaped(TypeId array) {
    const ir::Type type = module_[array];
    return type.element == element_ ? module_.types.array(piece_, type.count / per_piece_)
                                    : module_.types.array(reshaped(type.element), type.count);
  }

  ValueId access(Builder& builder, ValueId id) {
    ir::Value& value = module_[id];
    const ValueId array = module_[value.operands[0]].operands[0];
    const ValueId index = module_[value.operands[0]].operands[1];
    const ValueId first = builder.native(Op::ShiftRight, {index, builder.u32(std::countr_zero(per_piece_))});
    const auto piece_at = [&](uint32_t i) {
      return builder.element(array, builder.op(Op::Add, {first, builder.u32(i)}));
    };
    if (is_run(value)) return move_in_pieces(builder, value, piece_, piece_at);
    value.operands[0] = builder.element(piece_at(0), builder.op(Op::And, {index, builder.u32(per_piece_ - 1)}));
    return id;
  }

  Module& module_;
  ir::GlobalId global_;
  TypeId element_;
  uint32_t length_ = 0;
  TypeId piece_;
  uint32_t per_piece_ = 1;
};

ir::GlobalId global_of(const Module& module, const ir::Value& run) {
  return module[ir::root_of(module, run.operands[0])].global();
}

}  // namespace

void lower_runs(Module& module, const RunOptions& options) {
  std::map<ir::GlobalId, bool> casts;
  ir::walk(module, [&](ValueId id) {
    if (is_run(module[id])) casts[global_of(module, module[id])] = false;
  });
  if (casts.empty()) return;
  for (auto& [id, cast] : casts) {
    if (is_among(module[id], options.narrow_buffers)) continue;
    cast = module[id].space == ir::Space::Buffer ? options.casts_buffers : options.casts_workgroup_memory;
    if (!cast) Reshaping(module, id).apply(options);
  }
  ir::rewrite(module, [&](Builder& builder, ValueId id) {
    const ir::Value& run = module[id];
    if (!is_run(run)) return id;
    return move_in_place(builder, run, casts[global_of(module, run)] ? alignment_of_run(module, run) : 0);
  });
}

void check_and_split_runs(Module& module) {
  ir::rewrite(module, [&](Builder& builder, ValueId id) {
    const ir::Value& run = module[id];
    if (is_wide_element(run)) fail("its IR has been lowered for a target already");
    if (!is_run(run)) return id;
    const uint32_t count = module[array_of(module, run)].count;
    const ValueId rest = builder.op(Op::Remainder, {module[run.operands[0]].operands[1], builder.u32(count)});
    builder.append({.op = Op::Assert,
                    .type = module.types.none(),
                    .operands = {builder.op(Op::Equal, {rest, builder.u32(0)})},
                    .name = fmt::format("the index of this {} must be a multiple of {}", info(run.op).name, count)});
    return move_in_place(builder, run, 0);
  });
}

}  // namespace spate::passes
