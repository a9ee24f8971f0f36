#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes::polyfill {

class Writer;
struct Polyfill;

/// A formula over IR values. Nothing is built until a Writer takes it, so instructions come left to right whatever
/// order the host's compiler evaluates operands in; each part is built once. A number takes its partner's type, and a
/// scalar is broadcast beside a vector.
class Expr {
 public:
  struct Node {
    ir::Op op = ir::Op::Constant;
    std::vector<Expr> operands;
    std::variant<int64_t, double> number;  ///< Of a constant that has no type yet.
    Scalar scalar = Scalar::U32;           ///< What a conversion or a bitcast gives.
    const Polyfill* callee = nullptr;
    bool native = false;
    bool exact = false;
    ir::ValueId built;
  };

  Expr(ir::ValueId value);
  Expr(double number);
  template <std::integral Integer>
  Expr(Integer number) : Expr(Node{.number = static_cast<int64_t>(number)}) {}
  explicit Expr(Node node);

  /// A vector's component; of a scalar, the scalar.
  Expr operator[](uint32_t index) const;
  Node& node() const { return *node_; }

 private:
  std::shared_ptr<Node> node_;
};

/// A formula long enough to be a function of its own. It takes scalars, and is called for each component of a vector.
struct Polyfill {
  using Unary = Expr (*)(Writer&, const Expr&);
  using Binary = Expr (*)(Writer&, const Expr&, const Expr&);
  using Ternary = Expr (*)(Writer&, const Expr&, const Expr&, const Expr&);

  std::string_view name;
  std::array<std::string_view, 3> parameters;
  std::variant<Unary, Binary, Ternary> body;

  Expr operator()(std::vector<Expr> arguments) const;
};

Expr apply(ir::Op op, std::vector<Expr> operands);
/// The same last step, marked as needing no guard.
Expr native(const Expr& expr);
/// The same last step, never fused or reordered.
Expr exact(const Expr& expr);

/// Converts a value, or gives a number its type.
Expr to(Scalar scalar, const Expr& value);
/// Keeps the bits and the number of components.
Expr as(Scalar scalar, const Expr& value);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
/// A vector of scalars; of one, the scalar.
Expr vector_of(std::vector<Expr> components);
/// A polynomial by Horner's rule, from its constant term up.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients);

Expr operator-(const Expr& a);
Expr operator!(const Expr& a);
Expr operator~(const Expr& a);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);
Expr operator&(const Expr& a, const Expr& b);
Expr operator|(const Expr& a, const Expr& b);
Expr operator^(const Expr& a, const Expr& b);
Expr operator<<(const Expr& a, const Expr& b);
Expr operator>>(const Expr& a, const Expr& b);
Expr operator==(const Expr& a, const Expr& b);
Expr operator!=(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator>(const Expr& a, const Expr& b);
Expr operator>=(const Expr& a, const Expr& b);
/// Both sides are always computed.
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);

Expr abs(const Expr& x);
Expr min(const Expr& a, const Expr& b);
Expr max(const Expr& a, const Expr& b);
Expr clamp(const Expr& x, const Expr& low, const Expr& high);
Expr floor(const Expr& x);
Expr round(const Expr& x);
Expr trunc(const Expr& x);
Expr sqrt(const Expr& x);

}  // namespace spate::passes::polyfill
