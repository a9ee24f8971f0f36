#include "spate/compiler/passes/lower_matrices.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"
#include "spate/compiler/passes/words.hpp"

// The first L lanes of a subgroup hold a matrix, where L is the size of the workgroup's last subgroup. Rows are dealt
// to them in turn, and each lane keeps its rows in the slots of an array of u32, one element's bits to a word. So a
// product needs only the second factor from other lanes, and moving a matrix converts nothing.

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;
using ir::Type;
using ir::ValueId;

constexpr uint32_t kSmallestSubgroup = 4;
constexpr uint32_t kLargestSubgroup = 128;

uint32_t invocations_of(const ir::Module& module) {
  return module.workgroup_size[0] * module.workgroup_size[1] * module.workgroup_size[2];
}

uint32_t fewest_holders(const ir::Module& module, uint32_t subgroup_size) {
  if (subgroup_size != 0) return ((invocations_of(module) - 1) % subgroup_size) + 1;
  uint32_t fewest = kLargestSubgroup;
  for (uint32_t size = kSmallestSubgroup; size <= kLargestSubgroup; size *= 2)
    fewest = std::min(fewest, fewest_holders(module, size));
  return fewest;
}

/// How many rows are dealt at a time. One lane must have all the elements that it stores in one scalar of memory.
uint32_t rows_together(const ir::Module& module) {
  uint32_t rows = 1;
  ir::walk(module, [&](ValueId id) {
    const ir::Value& value = module[id];
    if (value.op != Op::MatrixStore || value.immediate == 0) return;
    const Scalar unit = module.types.first_scalar(module[value.operands[0]].type);
    rows = std::max(rows, bytes_of(unit) / bytes_of(module.type_of(value.operands[2]).scalar));
  });
  return rows;
}

struct Plan {
  ir::Module before;  ///< It still has the types of the matrices.
  uint32_t subgroup_size = 0;
  uint32_t rows_together = 1;
  std::set<ValueId> results;  ///< Each is the load of a variable that doesn't change afterwards.
};

/// Builds the plain form of one instruction.
class Lowering {
 public:
  Lowering(ir::Builder& builder, const Plan& plan, ValueId id)
      : code_(builder),
        w_(builder, functions_),
        before_(plan.before),
        results_(plan.results),
        original_(before_[id]),
        value_(builder.module[id]),
        together_(plan.rows_together),
        size_(plan.subgroup_size != 0 ? builder.u32(plan.subgroup_size) : builder.op(Op::SubgroupSize)),
        lane_(builder.op(Op::SubgroupLane)),
        holders_(w_.let("holders", native(Expr(invocations_of(before_) - 1) % size_) + 1)) {}

  void assert_promises() {
    const auto require = [&](const Expr& holds, std::string_view what) {
      const std::string_view name = info(value_.op).name.substr(std::string_view("matrix_").size());
      code_.append({.op = Op::Assert,
                    .type = code_.module.types.none(),
                    .operands = {w_.build(holds)},
                    .name = fmt::format("every invocation of a subgroup must {} `coopmat_{}`", what, name)});
    };
    const Expr present = min(size_, invocations_of(before_) - (Expr(code_.op(Op::SubgroupId)) * size_));
    require(apply(Op::SubgroupAdd, {code_.u32(1)}) == present, "reach");
    for (const ValueId operand : value_.operands) {
      const ir::TypeKind kind = code_.module.type_of(operand).kind;
      if (kind == ir::TypeKind::Array) continue;
      const Expr bits = bits_of(kind == ir::TypeKind::Pointer ? code_.module[operand].operands[1] : operand);
      require(apply(Op::SubgroupFirst, {bits}) == bits, "give the same arguments to");
    }
    if (value_.op != Op::MatrixLoad && value_.op != Op::MatrixStore) return;
    const Type& type = value_.op == Op::MatrixLoad ? before_[original_.type] : operand_type(2);
    const uint32_t step = std::gcd((column_major() ? type.count : type.columns) * bytes_of(type.scalar), 16U);
    const Expr elements = Expr(code_.module[value_.operands[0]].operands[1]) | value_.operands[1];
    require(elements * (unit_bytes() * memory_element().count) % step == 0,
            fmt::format("give a place and a stride that are multiples of {} bytes to", step));
  }

  ValueId run() {
    if (value_.op == Op::MatrixStore) {
      store(operand_type(2), spill(2));
      return {};
    }
    const Type& type = before_[original_.type];
    const ValueId result = code_.variable("matrix", value_.type);
    const Element element = formula(type);
    for_own(type, [&](const Expr& slot, const Expr& column) {
      const auto assign = [&] {
        const Expr bits = element(slot, column);
        w_.store(at(result, type, slot, column), bits);
      };
      if (value_.op == Op::MatrixLoad) return w_.when(holds(type, slot), assign);
      return assign();
    });
    return code_.load(result);
  }

 private:
  /// The bits of this lane's element in a slot and a column.
  using Element = std::function<Expr(const Expr&, const Expr&)>;

  Element formula(const Type& type) {
    if (value_.op == Op::MatrixFill)
      return [bits = bits_of(value_.operands[0])](const Expr&, const Expr&) { return bits; };
    if (value_.op == Op::MatrixLoad) {
      return [this, &type](const Expr& slot, const Expr& column) {
        const Expr row = w_.let("row", row_of(slot));
        return column_major() ? read(type, column, row) : read(type, row, column);
      };
    }
    if (value_.op == Op::MatrixMulAdd) return product(type);
    return [this, &type, source = spill(0)](const Expr& slot, const Expr& column) {
      const Expr number = decode(operand_type(0), w_.load(at(source, type, slot, column)));
      return encode(type, value_.op == Op::MatrixScale ? number * decode(type, bits_of(value_.operands[1])) : number);
    };
  }

  Element product(const Type& type) {
    return [this, &type, a = spill(0), b = spill(1), c = spill(2)](const Expr& slot, const Expr& column) {
      const Scalar wide = is_float(type.scalar) ? F32 : U32;
      const ValueId sum = w_.variable("sum", to(wide, decode(type, w_.load(at(c, type, slot, column)))));
      repeat("k", operand_type(0).columns, [&](const Expr& k) {
        const Expr left = to(wide, decode(operand_type(0), w_.load(at(a, operand_type(0), slot, k))));
        const Expr right = to(wide, decode(operand_type(1), broadcast(b, operand_type(1), k, column)));
        w_.store(sum, w_.load(sum) + (left * right));
      });
      return encode(type, w_.load(sum));
    };
  }

  void store(const Type& type, ValueId matrix) {
    const uint32_t bytes = bytes_of(type.scalar);
    const uint32_t shared = std::max(unit_bytes() / bytes, 1U);
    const uint32_t parts = std::max(bytes / unit_bytes(), 1U);
    for_own(type, [&](const Expr& slot, const Expr& column) {
      const Expr row = w_.let("row", row_of(slot));
      const Expr position = column_major() ? row : column;
      w_.when(holds(type, slot) && position % shared == 0, [&] {
        Expr bits = code_.u32(0);
        for (uint32_t i = 0; i < shared; ++i) {
          const ValueId next = column_major() ? at(matrix, type, slot + i, column) : at(matrix, type, slot, column + i);
          bits = bits | (w_.load(next) << (8 * bytes * i));
        }
        for (uint32_t i = 0; i < parts; ++i)
          write(column_major() ? column : row, (position / shared * parts) + i, bits >> (16 * i));
      });
    });
  }

  // Memory is lines, which are rows or columns, of units, which are its own scalars.

  bool column_major() const { return value_.immediate != 0; }
  const Type& memory_element() const { return code_.module[code_.module.type_of(value_.operands[0]).element]; }
  uint32_t unit_bytes() const { return bytes_of(memory_element().scalar); }

  ValueId unit_at(const Expr& line, const Expr& unit) {
    const std::vector<ValueId>& first = code_.module[value_.operands[0]].operands;
    const uint32_t width = memory_element().count;
    const ValueId element = code_.element(first[0], w_.build(first[1] + (line * value_.operands[1]) + (unit / width)));
    return width == 1 ? element : code_.element(element, w_.build(unit % width));
  }

  Expr read(const Type& type, const Expr& line, const Expr& position) {
    const auto unit = [&](const Expr& which) { return bits_of(code_.load(unit_at(line, which))); };
    const uint32_t bytes = bytes_of(type.scalar);
    if (bytes == unit_bytes()) return unit(position);
    if (bytes > unit_bytes()) {
      const Expr low = unit(position * 2);
      return low | (unit((position * 2) + 1) << 16);
    }
    const uint32_t shared = unit_bytes() / bytes;
    return native(unit(position / shared) >> (position % shared * (8 * bytes))) & ((1U << (8 * bytes)) - 1);
  }

  void write(const Expr& line, const Expr& unit, const Expr& bits) {
    const ValueId place = unit_at(line, unit);
    code_.store(place, from_bits(code_, memory_element().scalar, w_.build(bits)));
  }

  // Numbers.

  Expr bits_of(ValueId scalar) {
    // A byte comes from a word, and not every device can compute with bytes.
    const ir::Value& value = code_.module[scalar];
    const bool is_cut = value.op == Op::Convert && code_.module[value.type].scalar == U8 &&
                        code_.module.type_of(value.operands[0]).scalar == I32;
    return is_cut ? w_.build(to(U32, value.operands[0]) & 0xFF) : to_bits(code_, scalar);
  }

  /// As an f32, an i32 or a u32.
  Expr decode(const Type& type, const Expr& bits) {
    if (type.scalar == U8) return type.is_signed ? to(I32, bits << 24) >> 24 : bits;
    const Expr number = from_bits(code_, type.scalar, w_.build(bits));
    return is_float(type.scalar) ? to(F32, number) : number;
  }

  Expr encode(const Type& type, const Expr& number) {
    if (type.scalar == U8) return to(U32, to(I32, number)) & 0xFF;
    return to_bits(code_, w_.build(to(type.scalar, number)));
  }

  // The layout.

  const Type& operand_type(size_t i) const { return before_.type_of(original_.operands[i]); }
  /// Only memory can be indexed at run time.
  ValueId spill(size_t i) {
    const ValueId matrix = value_.operands[i];
    return results_.contains(matrix) ? code_.module[matrix].operands[0] : w_.variable("operand", matrix);
  }
  ValueId at(ValueId matrix, const Type& type, const Expr& slot, const Expr& column) {
    return code_.element(matrix, w_.build((slot * type.columns) + column));
  }
  Expr row_of(const Expr& slot) const {
    return (((slot / together_ * holders_) + lane_) * together_) + (slot % together_);
  }
  Expr holds(const Type& type, const Expr& slot) const { return lane_ < holders_ && row_of(slot) < type.count; }

  /// Every lane names the same element, and gets it.
  Expr broadcast(ValueId matrix, const Type& type, const Expr& row, const Expr& column) {
    const Expr deal = row / together_;
    const Expr own = w_.load(at(matrix, type, (native(deal / holders_) * together_) + (row % together_), column));
    return apply(Op::SubgroupShuffle, {own, native(deal % holders_)});
  }

  /// All lanes take the same turns, even for rows that they don't hold.
  void for_own(const Type& type, const std::function<void(const Expr&, const Expr&)>& visit) {
    repeat("slot", (native((type.count - 1) / together_ / holders_) + 1) * together_,
           [&](const Expr& slot) { repeat("column", type.columns, [&](const Expr& column) { visit(slot, column); }); });
  }

  void repeat(std::string name, const Expr& count, const std::function<void(const Expr&)>& visit) {
    const Expr end = w_.build(to(U32, count));
    const ValueId counter = w_.variable(std::move(name), code_.u32(0));
    code_.loop(
        [&] {
          const Expr turn = w_.load(counter);
          w_.break_if(turn >= end);
          visit(turn);
        },
        [&] { w_.store(counter, w_.load(counter) + 1); });
  }

  ir::Builder& code_;
  Writer::Functions functions_;
  Writer w_;
  const ir::Module& before_;
  const std::set<ValueId>& results_;
  const ir::Value& original_;
  const ir::Value& value_;
  uint32_t together_;
  Expr size_;
  Expr lane_;
  Expr holders_;
};

}  // namespace

bool mentions_matrices(const ir::Module& module) {
  for (uint32_t i = 0; i < module.types.size(); ++i) {
    if (module[ir::TypeId{i}].kind == ir::TypeKind::Matrix) return true;
  }
  return false;
}

void replace_matrix_types(ir::Module& module, const std::function<ir::TypeId(const Type&)>& replacement) {
  std::vector<ir::TypeId> replaced(module.types.size());
  for (uint32_t i = 0; i < replaced.size(); ++i) {
    Type type = module[ir::TypeId{i}];
    if (type.element) type.element = replaced[type.element.index];
    for (ir::Member& member : type.members) member.type = replaced[member.type.index];
    replaced[i] = type.kind == ir::TypeKind::Matrix ? replacement(type) : module.types.add(type);
  }
  for (ir::Value& value : module.values) value.type = replaced[value.type.index];
  for (ir::Function& function : module.functions) function.result = replaced[function.result.index];
}

void lower_matrices(ir::Module& module, const MatrixLowering& options) {
  if (!mentions_matrices(module)) return;
  Plan plan{.before = module, .subgroup_size = options.subgroup_size, .rows_together = rows_together(module)};
  const uint32_t together = plan.rows_together;
  const uint32_t band = fewest_holders(module, options.subgroup_size) * together;
  replace_matrix_types(module, [&](const Type& matrix) {
    return module.types.array(module.types.scalar(U32), (((matrix.count - 1) / band) + 1) * together * matrix.columns);
  });
  ir::rewrite(module, [&](ir::Builder& builder, ValueId id) {
    if (!info(module[id].op).is(ir::kOnMatrices)) return id;
    if (options.subgroup_size != 0) module.attributes.subgroup_size = options.subgroup_size;
    Lowering lowering(builder, plan, id);
    if (options.checked) lowering.assert_promises();
    return *plan.results.insert(lowering.run()).first;
  });
}

}  // namespace spate::passes
