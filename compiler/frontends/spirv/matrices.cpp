#include <bit>

#include <spirv/unified1/GLSL.std.450.h>

#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// A matrix is an array of vectors. SPIR-V calls those its columns, and so does this file; in Slang they are its rows.
class MatrixAlgebra {
 public:
  explicit MatrixAlgebra(const Site& site) : site_(site), writer_(site.writer) {}

  ValueId translate() {
    switch (site_.instruction.op) {
      case SpvOpTranspose: {
        const Columns matrix = columns(0);
        return from_elements([&](uint32_t column, uint32_t row) { return writer_.extract(matrix[row], column); });
      }
      case SpvOpMatrixTimesScalar: {
        const Columns matrix = columns(0);
        const ValueId factor = site_.operand(1);
        return result([&](uint32_t column) { return scaled(matrix[column], factor); });
      }
      case SpvOpOuterProduct: {
        const ValueId left = site_.operand(0);
        const ValueId right = site_.operand(1);
        return result([&](uint32_t column) { return scaled(left, writer_.extract(right, column)); });
      }
      case SpvOpVectorTimesMatrix: {
        const ValueId vector = site_.operand(0);
        const Columns matrix = columns(1);
        return result([&](uint32_t column) { return site_.op(Op::Dot, {vector, matrix[column]}); });
      }
      case SpvOpMatrixTimesVector: {
        const Columns matrix = columns(0);
        return combination(matrix, site_.operand(1));
      }
      case SpvOpMatrixTimesMatrix: {
        const Columns left = columns(0);
        const Columns right = columns(1);
        return result([&](uint32_t column) { return combination(left, right[column]); });
      }
      case SpvOpExtInst: return site_.instruction[1] == GLSLstd450Determinant ? determinant() : inverse();
      default: return {};
    }
  }

 private:
  using Columns = std::vector<ValueId>;
  /// A set of rows or of columns, one bit each.
  using Lines = uint32_t;

  Columns columns(size_t operand) const {
    const ValueId matrix = site_.value_of(site_.instruction[operand]);
    Columns found(site_.type_of(matrix).count);
    for (uint32_t index = 0; index < found.size(); ++index) found[index] = writer_.reach(writer_.part(matrix, index));
    return found;
  }

  ValueId result(const std::function<ValueId(uint32_t)>& part_at) const {
    return writer_.build(site_.types[site_.instruction.type], part_at);
  }

  ValueId from_elements(const std::function<ValueId(uint32_t column, uint32_t row)>& element_at) const {
    return result([&](uint32_t column) {
      return writer_.build(site_.result_type().element, [&](uint32_t row) { return element_at(column, row); });
    });
  }

  ValueId scaled(ValueId vector, ValueId factor) const {
    return site_.op(Op::Multiply, {vector, writer_.splat(factor, site_.type_of(vector).count)});
  }

  ValueId combination(const Columns& matrix, ValueId weights) const {
    ValueId sum;
    for (uint32_t index = 0; index < matrix.size(); ++index) {
      const ValueId term = scaled(matrix[index], writer_.extract(weights, index));
      sum = sum ? site_.op(Op::Add, {sum, term}) : term;
    }
    return sum;
  }

  /// The determinant of some of the square operand, by expansion along its first column. Each is worked out once.
  ValueId minor_of(Lines kept_columns, Lines kept_rows) {
    if (const auto known = minors_.find({kept_columns, kept_rows}); known != minors_.end()) return known->second;
    const auto column = static_cast<uint32_t>(std::countr_zero(kept_columns));
    ValueId sum;
    if (std::has_single_bit(kept_rows)) {
      sum = writer_.extract(square_[column], static_cast<uint32_t>(std::countr_zero(kept_rows)));
    } else {
      bool adds = true;
      for (Lines rest = kept_rows; rest != 0; rest &= rest - 1, adds = !adds) {
        const Lines row = rest & -rest;
        const ValueId term = site_.op(
            Op::Multiply, {minor_of(1U << column, row), minor_of(kept_columns ^ (1U << column), kept_rows ^ row)});
        sum = sum ? site_.op(adds ? Op::Add : Op::Subtract, {sum, term}) : term;
      }
    }
    return minors_[{kept_columns, kept_rows}] = sum;
  }

  Lines all_lines() const { return (1U << square_.size()) - 1; }

  ValueId determinant() {
    square_ = columns(2);
    return minor_of(all_lines(), all_lines());
  }

  ValueId inverse() {
    const ValueId divisor = determinant();
    return from_elements([&](uint32_t column, uint32_t row) {
      const ValueId rest = minor_of(all_lines() ^ (1U << row), all_lines() ^ (1U << column));
      return site_.op(Op::Divide, {(column + row) % 2 == 0 ? rest : site_.op(Op::Negate, {rest}), divisor});
    });
  }

  const Site& site_;
  Writer& writer_;
  Columns square_;
  std::map<std::pair<Lines, Lines>, ValueId> minors_;
};

}  // namespace

ValueId translate_matrix(const Site& site) { return MatrixAlgebra(site).translate(); }

}  // namespace spate::spirv_frontend
