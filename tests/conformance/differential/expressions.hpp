#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "case.hpp"
#include "random.hpp"
#include "spate/compiler/ir/op.hpp"
#include "values.hpp"

namespace spate::test::differential {

/// Splash definitions that the expressions call.
extern const std::string_view kExpressionHelpers;

/// Something in scope that an invocation may read at any time: a variable, an element, a call. Given as a pattern.
struct Source {
  std::string pattern;
  Shape shape;
  bool writable = false;
};

struct Expression {
  std::string text;
  Shape shape;
  Tolerance tolerance;  ///< One that has any is only recorded, and feeds nothing.
};

/// Writes random expressions whose every bit docs/semantics.md promises, but for a NaN's and, in the default mode, the
/// sign of a zero. None is subnormal.
class Expressions {
 public:
  Expressions(Random& random, std::vector<Scalar> scalars, bool exact);

  /// Replaces each placeholder, from left to right. For a shape T:
  ///   $T  its name                       $x  any T                  $k  a small constant u32
  ///   $b  a bool     $u  a u32           $B  $U  $I  bools, u32s or i32s of T's width
  /// and for a T of floats:
  ///   $m  moderate: 1/4 to 2 in size     $c  coarse: quarters under 4, whose sums and products are exact
  ///   $e  at most 8 in size              $z  not zero               $n  one whose bits are all promised
  std::string fill(std::string_view pattern, Shape shape = {}, int depth = 2);

  /// An operation that needs no other invocation and no memory, on a type that it accepts.
  Expression apply(const ir::OpInfo& op);
  /// Several float operations with nothing between them, which a driver is tempted to fuse or reorder.
  Expression chain();

  Shape any_shape(ir::ScalarSet scalars = ir::kAny);

  std::vector<Source> sources;

 private:
  std::string placeholder(char letter, Shape shape, int depth);
  std::string any(Shape shape, int depth);
  std::string leaf(Shape shape, int depth);
  std::string constant(Shape shape);
  std::string reshape(const std::string& text, Shape from, Shape to);
  std::string conversion(Shape shape, int depth);
  std::string bitcast(Shape shape, int depth);
  std::string assembly(Shape shape, int depth);
  std::string operation(Shape shape, int depth);
  Expression apply(const ir::OpInfo& op, Shape shape, int depth);
  bool is_costly(const ir::OpInfo& op, Scalar scalar) const;

  Random& random_;
  std::vector<Shape> shapes_;
  bool exact_;
  bool allows_constants_ = true;
  int costly_left_ = 2;  ///< Emulated operations take most of a driver's time.
};

}  // namespace spate::test::differential
