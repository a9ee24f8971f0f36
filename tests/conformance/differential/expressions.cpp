#include "expressions.hpp"

#include <algorithm>
#include <utility>

#include "float_rules.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test::differential {

const std::string_view kExpressionHelpers = R"(let flush = fn(x, tiny) { select(abs(x) < tiny, x * 0, x) }
let not_tiny = fn(x, tiny) { select(abs(x) < tiny, type_of(x)(1), x) }
let nonzero = fn(x) { select(x == 0, type_of(x)(1), x) }
let not_nan = fn(x) { select(is_nan(x), type_of(x)(1), x) }
let fit_half = fn(x) { select(abs(x) < 0.0001, type_of(x)(0.5), x) }
let moderate = fn(seed) {
    let bits = seed * 2654435761 + 1234567
    asfloat((bits & 0x807FFFFF) | ((125 + (bits >> 23) % 3) << 23))
}
)";

namespace {

using ir::Op;

constexpr std::pair<Op, std::string_view> kOperators[] = {
    {Op::Negate, "-"},     {Op::Not, "!"},         {Op::Add, "+"},          {Op::Subtract, "-"},  {Op::Multiply, "*"},
    {Op::Divide, "/"},     {Op::Remainder, "%"},   {Op::And, "&"},          {Op::Or, "|"},        {Op::Xor, "^"},
    {Op::ShiftLeft, "<<"}, {Op::ShiftRight, ">>"}, {Op::Equal, "=="},       {Op::NotEqual, "!="}, {Op::Less, "<"},
    {Op::LessEqual, "<="}, {Op::Greater, ">"},     {Op::GreaterEqual, ">="}};

std::string spell(const ir::OpInfo& op, const std::vector<std::string>& operands) {
  for (const auto& [known, symbol] : kOperators) {
    if (known != op.op) continue;
    if (operands.size() == 1) return fmt::format("({}{})", symbol, operands[0]);
    return fmt::format("({} {} {})", operands[0], symbol, operands[1]);
  }
  std::string text = fmt::format("{}({}", op.name, operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) text += ", " + operands[i];
  return text + ")";
}

/// The type that a letter of a signature stands for.
Shape shape_of(char letter, Shape t) {
  switch (letter) {
    case 'T': return t;
    case 'S': return {t.scalar};
    case 'B': return t.of(Scalar::Bool);
    case 'U': return t.of(Scalar::U32);
    case 'I': return t.of(Scalar::I32);
    case 'b': return {Scalar::Bool};
    case 'u': return {Scalar::U32};
    case 'i': return {Scalar::I32};
    case 'f': return {Scalar::F32};
    case '2': return {Scalar::F32, 2};
    default: bug("the generator doesn't know the type '{}'", letter);
  }
}

bool takes(const ir::OpInfo& op, Shape shape) {
  if (!op.operands().contains('T')) return shape == Shape{};
  return op.accepts(shape.scalar) && (!op.is(ir::kVec3Only) || shape.count == 3);
}

/// A result that one device flushes and another keeps becomes the same on both: zero, unless another helper is named.
std::string flushed(const std::string& text, Scalar scalar, std::string_view helper = "flush") {
  if (!is_float(scalar)) return text;
  return fmt::format("{}({}, {})", helper, text, literal(scalar, bits_from(scalar, 2 * smallest_normal(scalar))));
}

template <typename Predicate>
std::vector<Shape> those(std::vector<Shape> shapes, const Predicate& wanted) {
  std::erase_if(shapes, [&](Shape shape) { return !wanted(shape); });
  return shapes;
}

}  // namespace

Expressions::Expressions(Random& random, std::vector<Scalar> scalars, bool exact) : random_(random), exact_(exact) {
  scalars.push_back(Scalar::Bool);
  for (const Scalar scalar : scalars) {
    for (const uint32_t count : {1, 1, 1, 1, 2, 3, 4}) shapes_.push_back({scalar, count});
  }
}

Shape Expressions::any_shape(ir::ScalarSet scalars) {
  return random_.pick(those(shapes_, [&](Shape shape) { return (scalars & ir::set_of(shape.scalar)) != 0; }));
}

std::string Expressions::fill(std::string_view pattern, Shape shape, int depth) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      text += placeholder(pattern[++i], shape, depth);
    } else {
      text += pattern[i];
    }
  }
  return text;
}

std::string Expressions::placeholder(char letter, Shape shape, int depth) {
  switch (letter) {
    case 'T': return shape.name();
    case 'x': return any(shape, depth);
    case 'k': return fmt::format("{}u", random_.between(1, 40));
    case 'm': return fill("$T(moderate($U))", shape, depth - 1);
    case 'c': return fill("($T($I % 16) * 0.25)", shape, depth - 1);
    case 'e': return fill("clamp($x, $T(-8), $T(8))", shape, depth);
    case 'z': return fill("nonzero($x)", shape, depth);
    case 'n':
      if (!is_float(shape.scalar)) return any(shape, depth);
      return fill(exact_ ? "not_nan($x)" : "nonzero(not_nan($x))", shape, depth);
    default: return any(shape_of(letter, shape), depth);
  }
}

std::string Expressions::any(Shape shape, int depth) {
  if (depth <= 0) return leaf(shape, depth);
  const int below = depth - 1;
  switch (random_.below(16)) {
    case 0:
    case 1: return leaf(shape, depth);
    case 2:
    case 3: return conversion(shape, below);
    case 4: return bitcast(shape, below);
    case 5: return assembly(shape, below);
    case 6: return fill(random_.pick({"select($B, $x, $x)", "select($b, $x, $x)"}), shape, below);
    case 7: return fill("(if $b { $x } else { $x })", shape, below);
    case 8:
    case 9:
      if (shape != Shape{Scalar::Bool}) return operation(shape, below);
      return fill(random_.pick({"($b && $b)", "($b || $b)", "($b && self.tick(id, $u) % 2 == 0)",
                                "(self.tick(id, $u) > 40 || self.tick(id, $k) % 3 == 0)"}),
                  shape, below);
    default: return operation(shape, below);
  }
}

std::string Expressions::leaf(Shape shape, int depth) {
  std::vector<Source> fitting = sources;
  // Indices and arguments are expressions too, so the recursion ends with the sources that have none.
  std::erase_if(fitting, [&](const Source& source) {
    return source.shape.scalar != shape.scalar || (depth < 0 && source.pattern.contains("$u"));
  });
  if (allows_constants_ && random_.one_in(5)) return constant(shape);
  if (shape.scalar == Scalar::Bool && (fitting.empty() || random_.one_in(2))) {
    return fill(random_.pick({"($U % 3 == 0)", "($I < 2)"}), shape, -1);
  }
  Source source = random_.pick(fitting);
  // Drivers compile an access to memory far more slowly than arithmetic.
  for (int i = 0; i < 2 && source.pattern.starts_with("self."); ++i) source = random_.pick(fitting);
  return reshape(fill(source.pattern, source.shape, -1), source.shape, shape);
}

std::string Expressions::constant(Shape shape) {
  std::string parts = literal(shape.scalar, random_bits(random_, shape.scalar));
  if (shape.count == 1) return parts;
  if (random_.one_in(2)) {
    for (uint32_t i = 1; i < shape.count; ++i)
      parts += ", " + literal(shape.scalar, random_bits(random_, shape.scalar));
  }
  return fmt::format("{}({})", shape.name(), parts);
}

std::string Expressions::reshape(const std::string& text, Shape from, Shape to) {
  if (from == to && (to.count == 1 || !random_.one_in(4))) return text;
  if (from.count == 1) return fmt::format("{}({})", to.name(), text);
  std::string swizzle;
  for (uint32_t i = 0; i < to.count; ++i) swizzle += "xyzw"[random_.below(from.count)];
  return text + "." + swizzle;
}

std::string Expressions::conversion(Shape shape, int depth) {
  const Shape from = shape.of(any_shape(~ir::set_of(shape.scalar)).scalar);
  const std::string text = shape.name() + fill("($x)", from, depth);
  return shape.scalar == Scalar::F16 && is_float(from.scalar) ? flushed(text, shape.scalar) : text;
}

std::string Expressions::bitcast(Shape shape, int depth) {
  const std::vector<Shape> alike = those(shapes_, [&](Shape from) {
    return from.scalar != Scalar::Bool && from.scalar != shape.scalar && from.bytes() == shape.bytes();
  });
  if (shape.scalar == Scalar::Bool || alike.empty()) return operation(shape, depth);
  // These bits can be a constant subnormal, which a driver that flushes may put in the place of a zero.
  return flushed(fill("bitcast(" + shape.name() + ", $n)", random_.pick(alike), depth), shape.scalar, "not_tiny");
}

/// A vector from its parts, or a part from a vector.
std::string Expressions::assembly(Shape shape, int depth) {
  if (shape.count == 1) {
    const uint32_t count = random_.between(2, 4);
    return fill(fmt::format("$x[$u % {}]", count), {shape.scalar, count}, depth);
  }
  const uint32_t first = random_.between(1, shape.count - 1);
  const std::string head = any({shape.scalar, first}, depth);
  return fmt::format("{}({}, {})", shape.name(), head, any({shape.scalar, shape.count - first}, depth));
}

bool Expressions::is_costly(const ir::OpInfo& op, Scalar scalar) const {
  const bool divides = op.op == Op::Divide || op.op == Op::Remainder;
  if (!is_float(scalar)) return divides && bytes_of(scalar) == 8;
  return divides || (op.is(ir::kBuiltin) && float_rule(op, scalar, exact_).may_underflow);
}

std::string Expressions::operation(Shape shape, int depth) {
  std::vector<std::pair<const ir::OpInfo*, Shape>> choices;
  for (const ir::OpInfo& op : ir::all_ops()) {
    if (op.signature.empty() || !ir::can_evaluate(op.op)) continue;
    const std::vector<Shape> fitting = those(shapes_, [&](Shape t) {
      if (!takes(op, t) || shape_of(op.result(), t) != shape) return false;
      if (is_float(t.scalar) && float_rule(op, t.scalar, exact_).tolerance.ulps > 0) return false;
      return costly_left_ > 0 || !is_costly(op, t.scalar);
    });
    if (!fitting.empty()) choices.insert(choices.end(), op.is(ir::kBuiltin) ? 1 : 2, {&op, random_.pick(fitting)});
  }
  const auto [op, t] = random_.pick(choices);
  if (is_costly(*op, t.scalar)) --costly_left_;
  return apply(*op, t, depth).text;
}

Expression Expressions::apply(const ir::OpInfo& op) {
  const Shape shape = random_.pick(those(shapes_, [&](Shape t) { return takes(op, t); }));
  // On constants alone the front end would fold it away.
  allows_constants_ = false;
  Expression applied = apply(op, shape, 0);
  allows_constants_ = true;
  return applied;
}

Expression Expressions::apply(const ir::OpInfo& op, Shape shape, int depth) {
  if (op.op == Op::PackHalf2) return {fill("pack_half2(not_nan(fit_half($x)))", {Scalar::F32, 2}, depth), {}};
  const FloatRule rule = is_float(shape.scalar) ? float_rule(op, shape.scalar, exact_) : FloatRule{};
  std::vector<std::string> operands;
  for (const char letter : op.operands()) {
    operands.push_back(letter == 'T' ? fill(rule.operand(operands.size()), shape, depth)
                                     : any(shape_of(letter, shape), depth));
  }
  const std::string text = spell(op, operands);
  const bool flushes = rule.may_underflow && rule.tolerance.ulps == 0;
  return {flushes ? flushed(text, shape.scalar) : text, shape_of(op.result(), shape), rule.tolerance};
}

Expression Expressions::chain() {
  const Shape shape = any_shape(ir::kFloat);
  const std::string text =
      fill(random_.pick({"($m * $m + $m)", "($m - $m * $m)", "($m * $m - $m * $m)", "($m * $m * $m)", "($m + $m + $m)",
                         "(($m + 1.25) - 1.25)", "($m * 0.75 + $m * 0.75)"}),
           shape, 0);
  if (exact_) return {flushed(text, shape.scalar), shape};
  return {text, shape, kSumTolerance};
}

}  // namespace spate::test::differential
