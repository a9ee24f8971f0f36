#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/base/attributes.hpp"
#include "spate/compiler/ir/signature.hpp"
#include "spate/compiler/targets/text/expression.hpp"
#include "spate/compiler/targets/text/prelude.hpp"

namespace spate::targets::cuda {

inline constexpr std::string_view kDeviceFunction = "__device__ __forceinline__";

/// An operation on scalars or vectors. A scalar operand of one on vectors stands for every component.
/// A subgroup operation with an operand too many takes the mask of its lanes last.
struct Operation {
  ir::Op op = ir::Op::Constant;
  ir::Shape result;
  std::vector<ir::Shape> operands;
  FloatMode mode = FloatMode::Default;
};

/// Spells operations in CUDA C++, and defines on first use the types and functions that it lacks without headers.
class Library {
 public:
  using Expression = text::Expression;
  using Expressions = text::Expressions;

  Library(text::Prelude& prelude, const std::array<uint32_t, 3>& workgroup_size)
      : prelude_(prelude), workgroup_size_(workgroup_size) {}

  /// Gives a vector type an operator[]. It must come before the type is named.
  void allow_subscripts(ir::Shape vector) { subscripted_.emplace(vector.scalar, vector.count); }
  std::string type_name(ir::Shape shape);
  /// A vec3 takes the room of a vec4 in an array.
  std::string element_name(ir::Shape shape);
  std::string array_name(const std::string& element, uint32_t count);

  Expression constant(Scalar scalar, uint64_t bits);
  Expression splat(ir::Shape vector, const Expression& scalar);
  Expression bit_cast(ir::Shape to, const Expression& value);
  Expression position(ir::Op op);
  /// Any operation that has a signature and operands but no pointer; also Convert, Bitcast and Select.
  Expression apply(const Operation& operation, const Expressions& operands);
  Expression atomic(ir::Op op, const Expressions& operands);

  /// Whether `apply` writes the operation's operator, and so `op=` means the same.
  static bool has_operator(const Operation& operation);
  void define_compound(const Operation& operation);

 private:
  using Body = std::function<std::string(const Expressions& parameters)>;

  /// Defines a function of the operation's operands, named a, b and c. `body` gives its statements.
  void define(const std::string& name, const Operation& operation, const Body& body);
  Expression call_helper(const std::string& name, const Operation& operation, const Expressions& operands,
                         const Body& body);
  /// The same for an operation that C++ has only on plain scalars, named after it and the type.
  Expression call_lifted(const Operation& operation, const Expressions& operands, const Body& body);
  /// A body that is one PTX instruction.
  std::string instruction(std::string_view opcode, const Operation& operation, const Expressions& parameters);

  Expression on_vectors(const Operation& operation, const Expressions& operands);
  Expression on_halves(const Operation& operation, const Expressions& operands);
  Expression on_floats(const Operation& operation, const Expressions& operands);
  Expression on_integers(const Operation& operation, const Expressions& operands);
  Expression wrapping(const Operation& operation, const Expressions& operands);
  Expression convert(Scalar to, Scalar from, const Expression& value);
  Expression reinterpret(ir::Shape to, ir::Shape from, const Expression& value);

  Expression across_lanes(const Operation& operation, const Expressions& operands);
  std::string whole_warp_body(const Operation& operation);
  std::string masked_body(const Operation& operation);
  std::string combine(const Operation& operation, const std::string& left, const std::string& right);

  text::Prelude& prelude_;
  std::array<uint32_t, 3> workgroup_size_;
  std::set<std::pair<Scalar, uint32_t>> subscripted_;
};

}  // namespace spate::targets::cuda
