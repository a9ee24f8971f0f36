#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {

using ir::Op;

namespace {

/// A loop that runs a block once, so that a break skips the rest of it.
void run_once(ir::Builder& code, ir::BlockId block) {
  code.within(block, [&] {
    if (!code.ended()) code.jump(Op::Break);
  });
  code.append({.op = Op::Loop, .type = code.module.types.none(), .blocks = {block, code.add_block()}});
}

}  // namespace

void Evaluator::repeat(const Span& span, const std::function<void()>& body, const std::function<void()>& step) {
  if (context_.in_constant()) {
    context_.fault(span, "a constant can't be computed with a loop", "`unroll for` runs at compile time");
  }
  Loop loop;
  {
    const Restore nested = nest(span, 1);
    const Restore conditional(frame_.branches, frame_.branches + 1);
    const Restore innermost(frame_.loop, &loop);
    context_.code(span).loop(body, step);
  }
  frame_.reachable = loop.breaks;
}

void Evaluator::leave_if(ir::ValueId flag) {
  ir::Builder& code = context_.builder;
  code.branch(flag, [&] { code.jump(Op::Break); });
  frame_.loop->breaks = true;
}

void Evaluator::run(const syntax::While& written, const Span& span) {
  // The condition belongs inside the loop, which isn't wanted at all if the condition is false.
  Arm test{.block = context_.builder.add_block(), .value = {literal_from(true), span}};
  const uint32_t faults = context_.faults();
  try {
    const Restore outside_loops(frame_.loop, static_cast<Loop*>(nullptr));
    const auto check = [&] { return Operand{condition(*written.condition), written.condition->span}; };
    if (written.condition != nullptr) test = arm(span, check);
  } catch (const Abandoned&) {
    if (context_.in_constant()) throw;
  }
  if (test.value.item.truth() == false || !test.falls_through) {
    context_.splice(test.block);
    frame_.reachable = test.falls_through;
    return;
  }
  repeat(span, [&] {
    context_.splice(test.block);
    frame_.loop->breaks = context_.faults() != faults;
    if (const auto* goes_on = test.value.item.as<Runtime>()) {
      leave_if(context_.code(test.value.span).op(Op::Not, {goes_on->id}));
    }
    block(written.body, Use::Discard);
  });
}

void Evaluator::run(const syntax::For& written, const Span& span) {
  const uint32_t faults = context_.faults();
  const auto bound = [&](const syntax::Expression& expression) -> Operand {
    try {
      const Operand given = value(expression);
      const Item item = expect_unsigned(context_, given, "a loop's bound");
      if (written.unrolled) expect_count(context_, {item, given.span}, "an unrolled loop's bound", 0, UINT32_MAX);
      return {item, given.span};
    } catch (const Abandoned&) {
      // The body is still worth checking, unless it may need a constant counter.
      if (context_.in_constant() || written.unrolled) throw;
      return {literal_from(0, Scalar::U32), expression.span};
    }
  };
  const Operand begin = bound(*written.range.begin);
  const Operand end = bound(*written.range.end);
  const bool is_fixed = begin.item.is_known() && end.item.is_known() && context_.faults() == faults;
  if (is_fixed && *begin.item.integer() >= *end.item.integer()) return;
  if (written.unrolled) {
    unroll(written, *begin.item.integer(), *end.item.integer());
    return;
  }

  ir::Builder& code = context_.builder;
  ir::ValueId counter;
  if (!context_.in_constant()) {
    const ir::ValueId first = materialize(context_, begin);
    counter = context_.code(written.name.span).variable(std::string(written.name.text), code.module[first].type, first);
  }
  const auto body = [&] {
    const ir::ValueId limit = materialize(context_, end);
    const ir::ValueId turn = context_.code(written.name.span).load(counter);
    leave_if(code.op(Op::Not, {code.op(Op::Less, {turn, limit})}));
    const Restore locals(scope_.locals);
    bind(written.name, Runtime{turn});
    block(written.body, Use::Discard);
  };
  repeat(span, body,
         [&] { context_.code(written.name.span).store(counter, code.op(Op::Add, {code.load(counter), code.u32(1)})); });
}

// A turn that jumps under a run-time condition becomes a loop that runs once, which `continue` breaks out of. A `break`
// also sets a flag, which leaves a loop around all the turns. Where no turn continues, that outer loop is enough.
void Evaluator::unroll(const syntax::For& written, Wide begin, Wide end) {
  const Span& span = written.name.span;
  if (end - begin > limits::kUnrolledTurns) {
    context_.fault(syntax::join(written.range.begin->span, written.range.end->span),
                   fmt::format("this unrolls {} turns; the limit is {}", to_text(end - begin), limits::kUnrolledTurns),
                   "use a plain `for`");
  }
  ir::Builder& code = context_.builder;
  Loop loop{.unrolled = true, .branches = frame_.branches, .outside = code.block};
  const ir::BlockId turns = code.add_block();
  const Restore nested = nest(span, 2);
  const Restore innermost(frame_.loop, &loop);
  const uint32_t faults = context_.faults();
  for (Wide counter = begin; counter < end && frame_.reachable && context_.faults() == faults; ++counter) {
    context_.spend(span);
    const ir::BlockId turn = code.add_block();
    loop.turn = {};
    {
      const Restore inside(code.block, turn);
      const Restore locals(scope_.locals);
      const Trail step(context_,
                       {span, fmt::format("in the turn where `{}` is {}", written.name.text, to_text(counter))});
      bind(written.name, literal_from(counter, Scalar::U32));
      block(written.body, Use::Discard);
    }
    frame_.reachable |= loop.turn.continues;
    const Restore inside(code.block, turns);
    if (!loop.turn.continues_at_run_time) {
      context_.splice(turn);
      continue;
    }
    const ir::ValueId flag = loop.turn.breaks.empty() ? ir::ValueId{} : raise_flag_at_breaks(loop, span);
    run_once(context_.code(span), turn);
    if (flag) leave_if(code.load(flag));
  }
  frame_.reachable |= loop.breaks;
  if (loop.breaks_at_run_time) {
    run_once(context_.code(span), turns);
  } else {
    context_.splice(turns);
  }
}

ir::ValueId Evaluator::raise_flag_at_breaks(Loop& loop, const Span& span) {
  ir::Builder& code = context_.code(span);
  if (!loop.flag) {
    code.within(loop.outside, [&] { loop.flag = code.variable("stopped", code.module.types.scalar(Scalar::Bool)); });
  }
  for (const ir::BlockId block : loop.turn.breaks) {
    code.within(block, [&] { code.store(loop.flag, code.boolean(true)); });
    std::vector<ir::ValueId>& values = code.module[block].values;
    std::swap(values.back(), values[values.size() - 2]);
  }
  return loop.flag;
}

void Evaluator::leave_turn(Op op, const Span& span) {
  Loop* loop = frame_.loop;
  if (loop == nullptr) context_.fault(span, fmt::format("`{}` is outside any loop", ir::info(op).name));
  const bool is_break = op == Op::Break;
  const bool is_certain = loop->unrolled && frame_.branches == loop->branches && !loop->turn.continues_at_run_time;
  (is_break ? loop->breaks : loop->turn.continues) = true;
  frame_.reachable = false;
  if (is_certain) return;
  ir::Builder& code = context_.code(span);
  code.jump(loop->unrolled ? Op::Break : op);
  if (!loop->unrolled) return;
  frame_.may_have_jumped = true;
  (is_break ? loop->breaks_at_run_time : loop->turn.continues_at_run_time) = true;
  if (is_break) loop->turn.breaks.push_back(code.block);
}

}  // namespace spate::dsl
