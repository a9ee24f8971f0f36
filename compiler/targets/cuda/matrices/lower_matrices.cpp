#include "spate/compiler/targets/cuda/matrices/lower_matrices.hpp"

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/lower_matrices.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"

// A matrix is made of lines, which are b's columns and the others' rows. Lane l holds line l / 4 of every 8, and along
// it places 2 * (l % 4) and the next of every 8. It keeps them in an array, line after line.

namespace spate::targets::cuda {
namespace {

using enum Scalar;
using ir::Op;
using ir::ValueId;

/// A larger one wouldn't stay in registers.
constexpr uint32_t kMostElements = 64 * 64;

/// How many of each a lane holds.
struct Slots {
  uint32_t lines;
  uint32_t places;
};

Slots slots_of(const ir::Type& matrix) {
  return matrix.use == ir::MatrixUse::B ? Slots{matrix.columns / 8, matrix.count / 4}
                                        : Slots{matrix.count / 8, matrix.columns / 4};
}

bool suits_warps(const ir::Type& matrix) {
  const bool whole = matrix.count % 16 == 0 && matrix.columns % (matrix.use == ir::MatrixUse::A ? 16 : 8) == 0;
  return whole && is_float(matrix.scalar) && matrix.count * matrix.columns <= kMostElements;
}

bool suits_warps(const ir::Module& module, const EmitOptions& options) {
  bool suits = can_use_units(module, options);
  for (uint32_t i = 0; i < module.types.size(); ++i) {
    const ir::Type& type = module[ir::TypeId{i}];
    suits &= type.kind != ir::TypeKind::Matrix || suits_warps(type);
  }
  ir::walk(module, [&](ValueId id) {
    const ir::Value& value = module[id];
    if (value.op == Op::MatrixMulAdd) {
      const Scalar scalar = module.type_of(value.operands[0]).scalar;
      suits &= bytes_of(scalar) == 2 && module.type_of(value.operands[1]).scalar == scalar;
    } else if (value.op == Op::MatrixLoad || value.op == Op::MatrixStore) {
      const ir::Global& memory = module[module[ir::root_of(module, value.operands[0])].global()];
      suits &=
          !passes::is_among(memory, options.narrow_buffers) && !passes::is_among(memory, options.unaligned_buffers);
    }
  });
  return suits;
}

/// Builds one instruction's form on fragments.
class Fragments {
 public:
  /// `before` still has the types of the matrices.
  Fragments(ir::Builder& builder, const ir::Module& before, ValueId id, MatrixCode& output)
      : code_(builder, functions_),
        instructions_(code_, output),
        before_(before),
        original_(before[id]),
        value_(builder.module[id]),
        type_(value_.op == Op::MatrixStore ? operand_type(2) : before[original_.type]),
        slots_(slots_of(type_)) {}

  ValueId build() {
    if (value_.op == Op::MatrixStore) {
      store();
      return {};
    }
    std::vector<ValueId> parts;
    for (const Expr& element : elements()) parts.push_back(code_.build(to(type_.scalar, element)));
    return code_.builder.construct(value_.type, std::move(parts));
  }

 private:
  const ir::Type& operand_type(size_t i) const { return before_.type_of(original_.operands[i]); }
  Expr element(size_t operand, uint32_t slot) { return code_.builder.extract(value_.operands[operand], slot); }
  Expr word(size_t operand, uint32_t slot) {
    const Expr low = element(operand, slot);
    return pack_halves(code_, low, element(operand, slot + 1));
  }

  std::vector<Expr> elements() {
    if (value_.op == Op::MatrixLoad) return load();
    if (value_.op == Op::MatrixMulAdd) return multiply();
    std::vector<Expr> results;
    for (uint32_t i = 0; i < slots_.lines * slots_.places; ++i) {
      const Expr given = value_.op == Op::MatrixFill ? value_.operands[0] : element(0, i);
      results.push_back(value_.op == Op::MatrixScale ? given * value_.operands[1] : given);
    }
    return results;
  }

  std::vector<Expr> multiply() {
    const uint32_t count = slots_.lines * slots_.places;
    const uint32_t terms = slots_of(operand_type(0)).places;
    const ValueId sums = code_.array("sums", F32, count);
    for (uint32_t i = 0; i < count; ++i) code_.set(sums, i, to(F32, element(2, i)));
    for (uint32_t term = 0; term < terms; term += 4) {
      for (uint32_t line = 0; line < slots_.lines; line += 2) {
        for (uint32_t place = 0; place < slots_.places; place += 2) {
          const uint32_t a = (line * terms) + term;
          const uint32_t b = (place / 2 * terms) + term;
          const ValueId upper = code_.at(sums, (line * slots_.places) + place);
          const ValueId lower = code_.at(sums, ((line + 1) * slots_.places) + place);
          instructions_.warp_product(
              operand_type(0).scalar, upper, lower,
              {word(0, a), word(0, a + terms), word(0, a + 2), word(0, a + terms + 2), word(1, b), word(1, b + 2)});
        }
      }
    }
    std::vector<Expr> results;
    results.reserve(count);
    for (uint32_t i = 0; i < count; ++i) results.push_back(code_.get(sums, i));
    return results;
  }

  /// Whether memory holds the matrix line after line.
  bool in_lines() const { return (value_.immediate != 0) == (type_.use == ir::MatrixUse::B); }

  Expr offset_of(const Expr& line, const Expr& place) {
    const auto stride_bytes =
        static_cast<uint32_t>(code_.module.types.stride_of(code_.module.type_of(value_.operands[0]).element));
    return (in_lines() ? line : place) * (Expr(value_.operands[1]) * stride_bytes) +
           (in_lines() ? place : line) * bytes_of(type_.scalar);
  }

  /// Visits the slots of each access that a lane makes: its first slot, its offset and its bytes.
  void for_each_access(const std::function<void(uint32_t, const Expr&, uint32_t)>& visit) {
    const Expr lane = code_.now(code_.invocation() % kWarpSize);
    const uint32_t run = in_lines() && bytes_of(type_.scalar) == 2 ? 2 : 1;
    for (uint32_t slot = 0; slot < slots_.lines * slots_.places; slot += run) {
      const uint32_t place = slot % slots_.places;
      visit(slot, offset_of(lane / 4 + slot / slots_.places * 8, lane % 4 * 2 + ((place / 2 * 8) + (place % 2))),
            run * bytes_of(type_.scalar));
    }
  }

  std::vector<Expr> load() {
    std::vector<Expr> results;
    const auto add = [&](const Expr& bits, uint32_t bytes) {
      if (type_.scalar == F32) return results.push_back(as(F32, bits));
      const Expr pair = unpack_halves(code_, type_.scalar, bits);
      for (uint32_t i = 0; i < bytes / 2; ++i) results.push_back(pair[i]);
    };
    const ValueId start = value_.operands[0];
    if (type_.scalar == F32 || code_.module.type_of(start).space != ir::Space::Workgroup) {
      for_each_access([&](uint32_t, const Expr& offset, uint32_t bytes) {
        add(instructions_.load_bytes(start, offset, bytes), bytes);
      });
      return results;
    }

    // A lane's words, in order, come from blocks of 8 by 8. Each 8 lanes give ldmatrix the rows of one.
    const uint32_t across = slots_.places / 2;
    const uint32_t blocks = slots_.lines * across;
    const uint32_t together = blocks % 4 == 0 ? 4 : 2;
    const Expr address = instructions_.matrix_address(start);
    const Expr row = code_.now(code_.invocation() % 8);
    for (uint32_t first = 0; first < blocks; first += together) {
      const Expr block = code_.now(code_.invocation() / 8 % together + first);
      const Expr line = block / across * 8;
      const Expr place = block % across * 8;
      const Expr offset = in_lines() ? offset_of(line + row, place) : offset_of(line, place + row);
      for (const Expr& bits : instructions_.load_matrices(together, !in_lines(), address + offset)) add(bits, 4);
    }
    return results;
  }

  void store() {
    for_each_access([&](uint32_t slot, const Expr& offset, uint32_t bytes) {
      const Expr first = element(2, slot);
      const Expr bits = type_.scalar == F32 ? as(U32, first)
                        : bytes == 4        ? word(2, slot)
                                            : pack_halves(code_, first, first);
      instructions_.store_bytes(value_.operands[0], offset, bytes, bits);
    });
  }

  Code::Functions functions_;
  Code code_;
  Instructions instructions_;
  const ir::Module& before_;
  const ir::Value& original_;
  const ir::Value& value_;
  const ir::Type& type_;  ///< Of the result, or of what is stored.
  Slots slots_;
};

}  // namespace

void lower_matrices(ir::Module& module, const EmitOptions& options, MatrixCode& output) {
  if (!passes::mentions_matrices(module)) return;
  if (!suits_warps(module, options)) {
    const uint32_t declared = module.attributes.subgroup_size;
    passes::lower_matrices(module, {declared != 0 ? declared : kWarpSize});
    return;
  }
  const ir::Module before = module;
  passes::replace_matrix_types(module, [&](const ir::Type& matrix) {
    return module.types.array(module.types.scalar(matrix.scalar), matrix.count * matrix.columns / kWarpSize);
  });
  ir::rewrite(module, [&](ir::Builder& builder, ValueId id) {
    return info(module[id].op).is(ir::kOnMatrices) ? Fragments(builder, before, id, output).build() : id;
  });
}

}  // namespace spate::targets::cuda
