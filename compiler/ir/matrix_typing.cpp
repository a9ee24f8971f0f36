#include "spate/compiler/ir/matrix_typing.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace spate::ir {
namespace {

bool is_scalar(const Type& type, Scalar scalar) { return type.kind == TypeKind::Scalar && type.scalar == scalar; }
bool is_tile(const Type& type) { return type.kind == TypeKind::Tile; }
bool is_matrix(const Type& type) { return type.kind == TypeKind::Matrix; }
bool has_sides(const Type& type, uint32_t rows, uint32_t columns) {
  return type.count == rows && type.columns == columns;
}
bool sides_multiply(const Type& a, const Type& b, const Type& c) {
  return a.columns == b.count && has_sides(c, a.count, b.columns);
}

class MatrixTyping {
 public:
  MatrixTyping(const Module& module, const Value& value)
      : module_(module), value_(value), result_(module[value.type]) {}

  bool fits() const {
    const bool no_result = result_.kind == TypeKind::Void;
    switch (value_.op) {
      case Op::MatrixFill: return takes(1) && is_matrix(result_) && is_scalar(operand(0), result_.scalar);
      case Op::MatrixLoad: return takes(2) && places_matrix(result_);
      case Op::MatrixStore: return no_result && takes(3) && places_matrix(operand(2));
      case Op::MatrixMulAdd: return takes(3) && gives(2) && multiplies_matrices(operand(0), operand(1));
      case Op::MatrixScale: return takes(2) && gives(0) && is_matrix(result_) && is_scalar(operand(1), result_.scalar);
      case Op::MatrixConvert: return takes(1) && is_matrix(result_) && converts() && operand(0).use == result_.use;
      case Op::TileLoad: return takes(kViewOperands) && places_tile(result_);
      case Op::TileStore: return no_result && takes(kViewOperands + 1) && places_tile(operand(kViewOperands));
      case Op::TileMulAdd: return takes(3) && gives(2) && multiplies_tiles(operand(0), operand(1));
      case Op::TileTranspose: return keeps_scalar() && has_sides(result_, operand(0).columns, operand(0).count);
      case Op::TileConvert: return takes(1) && is_tile(result_) && converts();
      case Op::TileMap: return maps(module_[value_.callee()]);
      case Op::TileReduce:
        return keeps_scalar() && has_sides(result_, operand(0).count, 1) &&
               value_.immediate <= std::to_underlying(Reduction::Min);
      default: return false;
    }
  }

 private:
  static constexpr size_t kViewOperands = std::to_underlying(TileOperand::Tile);

  bool takes(size_t count) const { return value_.operands.size() == count; }
  const Type& operand(size_t i) const { return module_.type_of(value_.operands[i]); }
  bool gives(size_t i) const { return &operand(i) == &result_; }
  bool converts() const {
    return operand(0).kind == result_.kind && has_sides(operand(0), result_.count, result_.columns);
  }
  bool keeps_scalar() const {
    return takes(1) && is_tile(operand(0)) && is_tile(result_) && operand(0).scalar == result_.scalar;
  }

  bool places_matrix(const Type& matrix) const {
    if (!is_matrix(matrix) || !is_shared_element(module_, value_.operands[0])) return false;
    return can_hold_matrix(module_[operand(0).element], matrix, value_.immediate != 0) &&
           is_scalar(operand(1), Scalar::U32) && value_.immediate <= 1;
  }

  bool multiplies_matrices(const Type& a, const Type& b) const {
    const auto is = [&](const Type& type, MatrixUse use) {
      return is_matrix(type) && type.use == use && is_float(type.scalar) == is_float(result_.scalar);
    };
    return is(a, MatrixUse::A) && is(b, MatrixUse::B) && is(result_, MatrixUse::Accumulator) &&
           sides_multiply(a, b, result_);
  }

  bool places_tile(const Type& tile) const {
    if (!is_tile(tile) || module_[value_.operands[0]].op != Op::Global || operand(0).space != Space::Buffer)
      return false;
    for (size_t i = 1; i < kViewOperands; ++i) {
      if (!is_scalar(operand(i), Scalar::U32)) return false;
    }
    return is_scalar(module_[module_[operand(0).element].element], tile.scalar);
  }

  bool multiplies_tiles(const Type& a, const Type& b) const {
    return is_tile(a) && is_tile(b) && is_tile(result_) && is_float(a.scalar) && a.scalar == b.scalar &&
           result_.scalar == Scalar::F32 && sides_multiply(a, b, result_);
  }

  bool maps(const Function& function) const {
    if (!is_tile(result_) || !is_scalar(module_[function.result], result_.scalar)) return false;
    if (function.parameters.size() != value_.operands.size() + 2) return false;
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      const Type& parameter = module_.type_of(function.parameters[i]);
      if (!(i < 2 ? is_scalar(parameter, Scalar::U32) : passes(value_.operands[i - 2], parameter))) return false;
    }
    return true;
  }

  bool passes(ValueId argument, const Type& parameter) const {
    const Type& type = module_.type_of(argument);
    if (!is_tile(type)) return &type == &parameter && !holds_matrix_or_tile(module_, module_[argument].type);
    return is_scalar(parameter, type.scalar) &&
           (has_sides(type, result_.count, result_.columns) || has_sides(type, result_.count, 1));
  }

  const Module& module_;
  const Value& value_;
  const Type& result_;
};

}  // namespace

bool is_well_formed(const Type& matrix_or_tile) {
  const Type& type = matrix_or_tile;
  const auto [shorter, longer] = std::minmax(type.count, type.columns);
  return shorter > 0 && longer <= (is_tile(type) ? kLongestTileSide : kLongestMatrixSide) &&
         ((is_tile(type) ? kTileScalars : kMatrixScalars) & set_of(type.scalar)) != 0 &&
         (!type.is_signed || type.scalar == Scalar::U8);
}

bool holds_matrix_or_tile(const Module& module, TypeId type) {
  if (module.types.depth_of(type) == 0) return module[type].is_matrix_or_tile();
  // A type comes after its parts, so one sweep down meets each part once, however often it is shared.
  std::vector<bool> is_part(type.index + 1);
  is_part.back() = true;
  for (uint32_t i = type.index + 1; i-- > 0;) {
    if (!is_part[i]) continue;
    const Type& part = module[TypeId{i}];
    if (part.is_matrix_or_tile()) return true;
    if (part.element) is_part[part.element.index] = true;
    for (const Member& member : part.members) is_part[member.type.index] = true;
  }
  return false;
}

bool fits_matrices_or_tiles(const Module& module, const Value& value) { return MatrixTyping(module, value).fits(); }

bool is_shared_element(const Module& module, ValueId pointer) {
  if (module[pointer].op != Op::Element) return false;
  const Type& whole = module.type_of(module[pointer].operands[0]);
  return (whole.space == Space::Buffer || whole.space == Space::Workgroup) &&
         module[whole.element].kind == TypeKind::Array;
}

bool can_hold_matrix(const Type& element, const Type& matrix, bool column_major) {
  const uint32_t line_bytes = (column_major ? matrix.count : matrix.columns) * bytes_of(matrix.scalar);
  return element.is_scalar_or_vector() && (set_of(element.scalar) & kLane) != 0 && element.count != 3 &&
         line_bytes % bytes_of(element.scalar) == 0;
}

std::string_view forbidden_in_map(const Module& module, const Value& value) {
  const OpInfo& about = info(value.op);
  if (about.is(kOnTiles) || holds_matrix_or_tile(module, value.type)) return "work on tiles or matrices";
  if (value.op == Op::Print || value.op == Op::Assert) return value.op == Op::Print ? "print" : "assert";
  if (about.is(kAtomic)) return "use atomics";
  if (about.is(kTogether)) return "meet other invocations";
  if (about.is(kVaries) || about.is(kSubgroup)) return "ask which invocation runs it";
  if (value.op == Op::Element || !about.signature.empty() || value.operands.empty()) return {};
  const Type& first = module.type_of(value.operands[0]);
  if (first.kind != TypeKind::Pointer || first.space == Space::Function) return {};
  if (first.space == Space::Workgroup) return "use workgroup memory";
  return about.is(kWrites) ? "write to a buffer" : "";
}

}  // namespace spate::ir
