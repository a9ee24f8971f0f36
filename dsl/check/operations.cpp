#include "spate/dsl/check/operations.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/tiles.hpp"
#include "spate/dsl/check/values.hpp"

namespace spate::dsl {
namespace {

using ir::Op;
using ir::Shape;

bool is_shift(Op op) { return op == Op::ShiftLeft || op == Op::ShiftRight; }
bool is_comparison(Op op) { return ir::info(op).signature == "TT:B"; }
bool is_bitwise(Op op) { return op == Op::And || op == Op::Or || op == Op::Xor; }

template <typename Predicate>
bool all_items(std::span<const Operand> operands, Predicate holds) {
  return std::ranges::all_of(operands, holds, &Operand::item);
}

std::string_view describe(ir::ScalarSet scalars) {
  switch (scalars) {
    case ir::kBool: return "bools";
    case ir::kFloat: return "floats";
    case ir::kInteger: return "integers";
    case ir::kInteger | ir::kBool: return "integers or bools";
    case ir::kWord: return "i32 or u32";
    case ir::kWord | ir::kF32: return "i32, u32 or f32";
    case ir::kLane: return "floats, i32 or u32";
    default: return "numbers";
  }
}

/// Checks one operation, and brings its operands to exactly the types that the IR wants.
class Operation {
 public:
  Operation(Context& context, const Span& span, Op op, std::string_view name, std::vector<Operand> operands)
      : context_(context), span_(span), about_(ir::info(op)), name_(name), operands_(std::move(operands)) {}

  Item run() {
    const std::string_view letters = about_.operands();
    expect_arguments(context_, span_, name_, operands_.size(), letters.size(), letters.size());
    if (letters.starts_with('P')) return atomic();
    if (auto folded = without_types()) return *folded;

    const size_t generic_count = std::ranges::count(letters, 'T');
    const std::span<Operand> generic_operands = std::span(operands_).first(generic_count);
    const bool adapts = generic_count > 0 && all_items(generic_operands, &Item::adapts) && !takes_type_of_count();
    const Shape generic = generic_count > 0 ? generic_shape(generic_operands) : Shape{};
    for (size_t at = 0; at < letters.size(); ++at) operands_[at] = operand_as(at, letters[at], generic);
    refuse_if_inexact(generic.scalar);

    const Item result = apply(context_, span_, about_.op, operands_, ir::shape_of_letter(about_.result(), generic));
    if (!adapts || about_.result() != 'T' || generic.count > 1) return result;
    if (const auto* value = result.as<Runtime>()) return Runtime{value->id, true};
    const ir::Literal& constant = *result.as<ir::Literal>();
    if (is_float(constant.scalar)) return settle(Real::from(ir::to_number(constant.scalar, constant.bits[0])));
    return settle(Integer{value_of(constant), Integer::Origin::Computed});
  }

 private:
  std::string quoted() const { return fmt::format("`{}`", name_); }

  /// Operations on abstract numbers, strings and types.
  std::optional<Item> without_types() {
    const Op op = about_.op;
    if (operands_.empty()) return std::nullopt;
    if (op == Op::Equal || op == Op::NotEqual) {
      if (all_items(operands_, &Item::is<Text>) || all_items(operands_, &Item::is<ir::TypeId>)) {
        std::array<std::string, 2> keys;
        for (size_t at = 0; at < keys.size(); ++at) append_identity(keys[at], operands_[at].item);
        return literal_from((keys[0] == keys[1]) == (op == Op::Equal));
      }
      for (const Operand& operand : operands_) {
        if (!operand.item.is<Text>() && !operand.item.is<ir::TypeId>()) continue;
        context_.fault(span_, fmt::format("{} can't compare {} with {}", quoted(), context_.describe(operands_[0].item),
                                          context_.describe(operands_[1].item)));
      }
    }
    if (all_items(operands_, &Item::is<Integer>) && (is_comparison(op) || stays_integer(op))) return on_integers();
    const bool must_run = about_.is(ir::kApproximate) && context_.module.float_mode == FloatMode::Exact;
    const bool gives_float = about_.result() == 'T' && about_.accepts(Scalar::F32) && !about_.is(ir::kVec3Only);
    if (!all_items(operands_, &Item::is_abstract) || !gives_float || must_run || !ir::can_evaluate(op)) return {};
    std::vector<Real> reals;
    reals.reserve(operands_.size());
    for (const Operand& operand : operands_) {
      reals.push_back(operand.item.is<Real>() ? *operand.item.as<Real>() : Real::from(*operand.item.as<Integer>()));
    }
    return compute(op, reals);
  }

  Item on_integers() {
    std::vector<Integer> numbers;
    numbers.reserve(operands_.size());
    for (const Operand& operand : operands_) numbers.push_back(*operand.item.as<Integer>());
    if (is_comparison(about_.op)) return literal_from(compare(about_.op, numbers[0].alone(), numbers[1].alone()));
    if (const auto result = compute(about_.op, numbers)) return *result;
    if (is_shift(about_.op) && numbers[1].exact < 0) {
      context_.fault(operands_[1].span, fmt::format("this shifts by {} bits", to_text(numbers[1].exact)));
    }
    context_.fault(span_, fmt::format("the result of {} needs more than 64 bits", quoted()),
                   "to wrap, give an operand a type: `u32(...)` or `u64(...)`");
  }

  /// `1 << n` has the type of n.
  bool takes_type_of_count() const {
    if (!is_shift(about_.op) || operands_[1].item.adapts()) return false;
    const auto* shifted = operands_[0].item.as<Integer>();
    return shifted != nullptr && !shifted->settled && fits_bits(shifted->exact, Scalar::U32) && shifted->exact >= 0;
  }

  Shape generic_shape(std::span<Operand> operands) {
    Shape shape = common_shape(context_, span_, takes_type_of_count() ? operands_ : operands, quoted());
    if (all_items(operands, &Item::adapts)) {
      const bool reads_bits = about_.scalars == ir::kWord && operands[0].item.integer().value_or(-1) >= 0;
      if (reads_bits) shape.scalar = Scalar::U32;
      if (about_.scalars == ir::kFloat) shape.scalar = Scalar::F32;
    }
    if (is_shift(about_.op) && shape.count == 1)
      shape.count = std::max(1U, shape_of(context_, operands_[1].item).count);
    const auto refuse = [&](std::string_view wanted, std::string help) {
      const auto typed = std::ranges::find(operands, false, [](const Operand& one) { return one.item.adapts(); });
      const Operand& culprit = typed != operands.end() ? *typed : operands[0];
      const std::string found = context_.name_of(context_.module.types.vector(shape.scalar, shape.count));
      context_.fault(operands.size() == 1 ? culprit.span : span_,
                     fmt::format("{} takes {}, not {}", quoted(), wanted, found), std::move(help));
    };
    if (!about_.accepts(shape.scalar)) refuse(describe(about_.scalars), refusal_help(shape.scalar));
    if (about_.is(ir::kVec3Only) && shape.count != 3) refuse("vectors of three floats", "");
    const auto is_narrow = [&](const Item& item) { return shape_of(context_, item).count < shape.count; };
    const bool pairs_components = about_.result() == 'S' || about_.is(ir::kVec3Only);
    if (pairs_components && shape.count > 1 && std::ranges::any_of(operands, is_narrow, &Operand::item)) {
      context_.fault(span_, fmt::format("{} takes two vectors, not a vector and a scalar", quoted()));
    }
    return shape;
  }

  std::string refusal_help(Scalar found) const {
    if (about_.op == Op::Mod && is_integer(found)) return "`%` gives the remainder of integers";
    if (about_.scalars == ir::kFloat && is_integer(found)) return "convert it, with `f32(...)`";
    if (about_.accepts(Scalar::U32) && found == Scalar::F32) return "`asuint(...)` gives a float's bits";
    return found == Scalar::Bool ? "`u32(...)` makes 0 or 1 of a bool" : "";
  }

  Operand operand_as(size_t at, char letter, Shape generic) {
    Operand operand = operands_[at];
    const Shape shape = ir::shape_of_letter(letter, generic);
    if (const auto* number = operand.item.as<Integer>();
        number != nullptr && (is_bitwise(about_.op) || letter == 'U')) {
      operand.item = Integer{number->exact, Integer::Origin::BitPattern, number->settled};
    }
    if (letter == 'T') return conform(context_, operand, shape);
    if (letter == 'U') {
      const Shape count = operand.item.is<Integer>() ? shape : shape_of(context_, operand.item);
      if (!is_integer(count.scalar) || (count.count != 1 && count.count != shape.count)) {
        context_.fault(operand.span,
                       fmt::format("{} can't shift {} by {}", quoted(), context_.describe(operands_[0].item),
                                   context_.describe(operand.item)));
      }
      return conform(context_, {convert(context_, operand, Scalar::U32), operand.span}, shape);
    }
    const std::string what = fmt::format("argument {} of {}", at + 1, quoted());
    if (about_.op == Op::ExtractBits) return {expect_unsigned(context_, operand, what), operand.span};
    return {expect(context_, operand, context_.module.types.vector(shape.scalar, shape.count), what), operand.span};
  }

  void refuse_if_inexact(Scalar scalar) {
    const Op op = about_.op;
    const bool order_varies = op == Op::AtomicAdd || op == Op::SubgroupAdd || op == Op::SubgroupInclusiveAdd ||
                              op == Op::SubgroupExclusiveAdd;
    if (!order_varies || !is_float(scalar) || context_.module.float_mode != FloatMode::Exact) return;
    context_.fault(span_, fmt::format("{} on floats adds in no fixed order, which `precise_math` forbids", quoted()),
                   "`workgroup_add(scratch, x)` keeps one order on every device");
  }

  Item atomic() {
    const Operand& target = operands_[0];
    const auto* place = target.item.as<Place>();
    const ir::Type* pointer = place != nullptr ? &context_.module.type_of(place->pointer) : nullptr;
    if (pointer == nullptr || pointer->space == ir::Space::Function || !place->swizzle.empty()) {
      context_.fault(target.span, fmt::format("{} needs an element of a buffer or of a workgroup array", quoted()),
                     "name the element itself, as in `self.counts[i]`");
    }
    if (about_.op != Op::AtomicLoad) writable_place(context_, target);
    const ir::Type& element = context_.module[pointer->element];
    if (element.kind != ir::TypeKind::Scalar || !about_.accepts(element.scalar)) {
      context_.fault(target.span, fmt::format("{} works on {}, not {}", quoted(), describe(about_.scalars),
                                              context_.name_of(pointer->element)));
    }
    refuse_if_inexact(element.scalar);
    std::vector<ir::ValueId> values{place->pointer};
    for (size_t at = 1; at < operands_.size(); ++at) {
      const std::string what = fmt::format("argument {} of {}", at + 1, quoted());
      values.push_back(materialize(context_, {expect(context_, operands_[at], pointer->element, what), span_}));
    }
    return Runtime{context_.code(span_).op(about_.op, values)};
  }

  Context& context_;
  Span span_;
  const ir::OpInfo& about_;
  std::string_view name_;
  std::vector<Operand> operands_;
};

}  // namespace

Item operate(Context& context, const Span& span, Op op, std::string_view name, std::vector<Operand> operands) {
  if (std::ranges::any_of(operands, [&](const Operand& operand) { return is_tile(context, operand.item); }))
    return lift(context, span, op, name, std::move(operands));
  return Operation(context, span, op, name, std::move(operands)).run();
}

ir::TypeId common_type(Context& context, const Span& span, std::span<const Operand> operands, std::string_view what) {
  for (const Operand& operand : operands) {
    const ir::TypeId type = type_alone(context, operand);
    if (!context.module[type].is_scalar_or_vector()) return type;
  }
  const Shape shape = common_shape(context, span, operands, what);
  return context.module.types.vector(shape.scalar, shape.count);
}

Item select(Context& context, const Span& span, const Operand& condition, std::span<const Operand, 2> sides) {
  Shape shape = common_shape(context, span, sides, "`select`");
  const uint32_t width = std::max(1U, shape_of(context, condition.item).count);
  if (shape.count == 1) shape.count = width;
  const ir::TypeId flags = context.module.types.vector(Scalar::Bool, width == 1 ? 1 : shape.count);
  const Operand flag{expect(context, condition, flags, "the condition"), condition.span};
  const bool adapts = width == 1 && all_items(sides, &Item::adapts);
  if (const auto truth = flag.item.truth()) {
    const Operand& chosen = sides[*truth ? 0 : 1];
    if (!adapts) return conform(context, chosen, shape).item;
    return is_float(shape.scalar) && chosen.item.is<Integer>() ? Real::from(*chosen.item.as<Integer>()) : chosen.item;
  }
  const std::array operands{flag, conform(context, sides[0], shape), conform(context, sides[1], shape)};
  const Item result = apply(context, span, Op::Select, operands, shape);
  return result.is<Runtime>() ? Runtime{result.as<Runtime>()->id, adapts} : result;
}

void expect_arguments(Context& context, const Span& span, std::string_view name, size_t given, size_t least,
                      size_t most) {
  if (given >= least && given <= most) return;
  const std::string range = least == most ? "" : fmt::format("{} to ", least);
  context.fault(span, fmt::format("`{}` takes {}{}, but is given {}", name, range, counted(most, "argument"), given));
}

}  // namespace spate::dsl
