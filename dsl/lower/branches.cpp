#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {

using ir::Op;

Restore<uint32_t> Evaluator::nest(const Span& span, uint32_t levels) {
  if (frame_.nesting + levels > limits::kBranchNesting) {
    context_.fault(span, fmt::format("branches and loops are nested too deeply here; the limit is {} levels",
                                     limits::kBranchNesting));
  }
  return {frame_.nesting, frame_.nesting + levels};
}

/// Whether it is short, has no effect and can't go out of bounds, so that it needs no branch around it.
bool Evaluator::may_run_anyway(ir::BlockId block) const {
  constexpr size_t kMostInstructions = 12;
  const ir::Module& module = context_.module;
  const auto is_harmless = [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (value.op == Op::Load)
      return module[value.operands[0]].op != Op::Element && module[value.type].is_scalar_or_vector();
    if (value.op == Op::Extract) return module.constant_bits(value.operands[1]).has_value();
    return value.op != Op::Element && (ir::info(value.op).traits & (ir::kReads | ir::kWrites | ir::kTogether)) == 0;
  };
  const std::vector<ir::ValueId>& values = module[block].values;
  return values.size() <= kMostInstructions && std::ranges::all_of(values, is_harmless);
}

Evaluator::Arm Evaluator::arm(const Span& span, const std::function<Operand()>& fill) {
  Arm made{.block = context_.builder.add_block()};
  const Restore nested = nest(span, 1);
  const Restore conditional(frame_.branches, frame_.branches + 1);
  const Restore reachable(frame_.reachable, true);
  const Restore inside(context_.builder.block, made.block);
  try {
    made.value = fill();
  } catch (const Jumped&) {
    made.value = {Nothing{}, span};
  }
  made.falls_through = frame_.reachable;
  return made;
}

void Evaluator::branch(const Operand& flag, const std::array<Arm, 2>& arms, const Span& span) {
  const ir::ValueId tested = materialize(context_, flag);
  context_.code(span).append({.op = Op::If,
                              .type = context_.module.types.none(),
                              .operands = {tested},
                              .blocks = {arms[0].block, arms[1].block}});
  frame_.reachable = arms[0].falls_through || arms[1].falls_through;
}

Item Evaluator::merge(const Operand& flag, const std::array<Arm, 2>& arms, const Span& span, Use use) {
  std::vector<Operand> values;
  for (const Arm& side : arms) {
    if (side.falls_through) values.push_back(side.value);
  }
  const auto is_value = [&](const Item& item) { return item.is_abstract() || context_.type_of(item); };
  const auto agrees = [&](const Item& item) {
    return is_value(item) &&
           (item.adapts() || values[0].item.adapts() || context_.type_of(item) == context_.type_of(values[0].item));
  };
  if (use == Use::Discard || values.empty() ||
      (use == Use::IfAny && !std::ranges::all_of(values, agrees, &Operand::item))) {
    branch(flag, arms, span);
    return Nothing{};
  }

  const ir::TypeId type = common_type(context_, span, values, "the arms of an `if`");
  const bool is_light = may_run_anyway(arms[0].block) && may_run_anyway(arms[1].block);
  if (values.size() == 2 && is_light && context_.module[type].is_scalar_or_vector()) {
    for (const Arm& side : arms) context_.splice(side.block);
    return select(context_, span, flag, std::span(values).first<2>());
  }
  const ir::ValueId result = context_.code(span).variable("", type);
  for (const Arm& side : arms) {
    if (!side.falls_through) continue;
    const Restore inside(context_.builder.block, side.block);
    Operand stored = side.value;
    const ir::Type& wanted = context_.module[type];
    if (wanted.is_scalar_or_vector()) stored = conform(context_, stored, {wanted.scalar, wanted.count});
    const ir::ValueId id = materialize(context_, {expect(context_, stored, type, "this arm of the `if`"), stored.span});
    context_.code(stored.span).store(result, id);
  }
  branch(flag, arms, span);
  return Runtime{context_.code(span).load(result), std::ranges::all_of(values, &Item::adapts, &Operand::item)};
}

ir::TypeId Evaluator::rehearse(const RuledOut& dead, Use use) {
  const Restore in_scope(scope_, dead.scope);
  const Restore in_frame(frame_, Frame{.name = frame_.name, .nesting = frame_.nesting});
  ir::TypeId type;
  context_.quietly([&] {
    const Arm walked = arm(dead.arm->end, [&] { return block(*dead.arm, use); });
    if (use != Use::Discard) type = type_alone(context_, walked.value);
  });
  return use == Use::Discard ? frame_.result : type;
}

Item Evaluator::typed_like(const Operand& number, ir::TypeId type) {
  Item typed = number.item;
  if (!type || type == type_alone(context_, number) || context_.module[type].kind != ir::TypeKind::Scalar) return typed;
  context_.quietly([&] { typed = expect(context_, number, type, "this"); });
  return typed;
}

Item Evaluator::take_arm(const syntax::If& choice, bool truth, bool is_by_locals, Use use) {
  const syntax::Block* otherwise = choice.otherwise ? &*choice.otherwise : nullptr;
  const syntax::Block* live = truth ? &choice.then : otherwise;
  const RuledOut dead{truth ? otherwise : &choice.then, scope_};
  const bool has_say = is_by_locals && dead.arm != nullptr && !frame_.is_entry;
  if (has_say && !truth && !frame_.result) frame_.ruled_out.push_back(dead);
  const Operand taken = live != nullptr ? block(*live, use) : Operand{};
  if (has_say && truth && !frame_.result) frame_.ruled_out.push_back(dead);
  const bool is_open = is_by_locals && dead.arm != nullptr && taken.item.adapts();
  return is_open ? typed_like(taken, rehearse(dead, Use::Value)) : taken.item;
}

Item Evaluator::choose(const syntax::If& choice, const Span& span, Use use) {
  if (use == Use::Value && !choice.otherwise) {
    // Its author may still be typing the first arm.
    if (context_.observer != nullptr) context_.quietly([&] { choose(choice, span, Use::Discard); });
    context_.fault(span, "an `if` that gives a value needs an `else`");
  }
  if (!choice.otherwise) use = Use::Discard;
  const uint32_t faults = context_.faults();
  const uint64_t locals_read = local_numbers_read_;
  Operand flag{.span = choice.condition->span};
  try {
    flag.item = condition(*choice.condition);
  } catch (const Abandoned&) {
    // The arms are still worth checking.
    if (context_.in_constant()) throw;
    flag.item = Runtime{context_.builder.boolean(true)};
  }
  const auto side = [&](bool taken) -> Operand {
    if (taken) return block(choice.then, use);
    return choice.otherwise ? block(*choice.otherwise, use) : Operand{Nothing{}, span};
  };

  Item result;
  if (const std::optional<bool> truth = flag.item.truth()) {
    result = take_arm(choice, *truth, local_numbers_read_ != locals_read, use);
  } else {
    const std::array arms{arm(span, [&] { return side(true); }), arm(span, [&] { return side(false); })};
    result = merge(flag, arms, span, context_.faults() == faults ? use : Use::Discard);
  }
  if (use == Use::Value && context_.faults() != faults) context_.abandon();
  if (use == Use::Value && !frame_.reachable) throw Jumped{};
  return result;
}

Item Evaluator::short_circuit(const Operand& left, const syntax::Chain::Link& link, const Span& span) {
  const ir::TypeId boolean = context_.module.types.scalar(Scalar::Bool);
  const std::string what = fmt::format("an operand of `{}`", link.which.word.text);
  const auto checked = [&](const Operand& operand) {
    return Operand{expect(context_, operand, boolean, what), operand.span};
  };
  const bool deciding = link.which.op == Op::Or;
  const Operand flag = checked(left);
  if (const std::optional<bool> truth = flag.item.truth()) {
    return *truth == deciding ? flag.item : checked(value(*link.operand)).item;
  }

  const Arm right = arm(span, [&] { return checked(value(*link.operand)); });
  const bool is_decided = right.value.item.truth() == deciding;
  if (may_run_anyway(right.block) && right.falls_through) {
    context_.splice(right.block);
    if (right.value.item.truth()) return is_decided ? right.value.item : flag.item;
    return operate(context_, span, link.which.op, link.which.word.text, {flag, right.value});
  }
  const Arm skipped{context_.builder.add_block(), {literal_from(deciding), span}};
  const Item result = merge(flag, deciding ? std::array{skipped, right} : std::array{right, skipped}, span, Use::Value);
  return is_decided ? right.value.item : result;
}

}  // namespace spate::dsl
