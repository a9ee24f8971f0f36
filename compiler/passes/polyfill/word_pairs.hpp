#pragma once

#include <map>
#include <string>

#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes::polyfill {

/// Arithmetic on 64-bit integers that are held as vec2u, low word first. It makes a function for each operation.
class WordPairs {
 public:
  /// An operation with a signature, on scalars of that type.
  Expr apply(Writer& w, ir::Op op, Scalar scalar, const std::vector<Expr>& operands);
  /// Either type may be 64 bits wide, or both.
  Expr convert(Writer& w, Scalar to, Scalar from, const Expr& value);

  Writer::Functions polyfills;

 private:
  using Body = std::function<Expr(Writer&, const Expr& a, const Expr& b)>;

  Expr call(Writer& w, const std::string& name, const std::vector<Expr>& arguments, const Body& body);
  Expr less(Writer& w, Scalar scalar, const Expr& a, const Expr& b);
  Expr negate_if(Writer& w, const Expr& condition, const Expr& x);
  Expr divide_unsigned(Writer& w, const Expr& a, const Expr& b);
  Expr divide(Writer& w, ir::Op op, Scalar scalar, const std::vector<Expr>& operands);
  Expr to_float(Writer& w, Scalar from, const Expr& x);
  Expr from_float(Writer& w, Scalar to, const Expr& x);

  std::map<std::string, ir::FunctionId> functions_;
};

}  // namespace spate::passes::polyfill
