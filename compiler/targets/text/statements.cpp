#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/text/printer.hpp"

namespace spate::targets::text {
namespace {

using ir::Op;
using ir::ValueId;

/// Whether the block holds that jump, to the loop that the block is in.
bool jumps(const ir::Module& module, ir::BlockId block, Op jump) {
  return std::ranges::any_of(module[block].values, [&](ValueId id) {
    const ir::Value& value = module[id];
    return value.op == jump ||
           (value.op == Op::If && (jumps(module, value.blocks[0], jump) || jumps(module, value.blocks[1], jump)));
  });
}

}  // namespace

/// A loop as `for (; test; step) body`.
struct Printer::LoopShape {
  ValueId test;
  bool negated = false;
  Statements body;
  Statements step;
  bool step_fits = false;  ///< In the header.
};

Printer::Statements Printer::statements_of(ir::BlockId block) const {
  Statements statements;
  for (const ValueId id : module_[block].values) {
    const Op op = module_[id].op;
    if (inlining_.form(id) != Form::Inline && op != Op::Print && op != Op::Assert) statements.push_back(id);
  }
  return statements;
}

bool Printer::ends_in_return(ir::BlockId block) const {
  if (module_[block].values.empty()) return false;
  const ir::Value& last = module_[module_[block].values.back()];
  return last.op == Op::Return ||
         (last.op == Op::If && ends_in_return(last.blocks[0]) && ends_in_return(last.blocks[1]));
}

void Printer::write_nested(const Statements& statements) {
  const Names::Scope scope(names_);
  ++depth_;
  write_statements(statements);
  --depth_;
}

void Printer::write_statements(const Statements& statements) {
  for (size_t i = 0; i < statements.size(); ++i) {
    const ValueId id = statements[i];
    const ValueId next = i + 1 < statements.size() ? statements[i + 1] : ValueId{};
    if (module_[id].op == Op::Variable && next && module_[next].op == Op::Loop && !inlining_.outlives(id, next)) {
      const LoopShape shape = shape_of(next);
      if (shape.step_fits && !shape.step.empty() && module_[shape.step[0]].operands[0] == id) {
        write_loop(next, id);
        ++i;
        continue;
      }
    }
    write_statement(id);
  }
}

void Printer::write_statement(ValueId id) {
  const ir::Value& value = module_[id];
  switch (value.op) {
    case Op::If: write_branch(id); break;
    case Op::Loop: write_loop(id, {}); break;
    case Op::Break: line("break;"); break;
    case Op::Continue: line("continue;"); break;
    case Op::Return:
      line(value.operands.empty() ? "return;" : fmt::format("return {};", expression(value.operands[0]).text));
      break;
    default:
      if (inlining_.form(id) == Form::Statement && value.op != Op::Call) {
        effect(value);
      } else {
        line(simple_statement(id) + ";");
      }
  }
}

std::string Printer::simple_statement(ValueId id) {
  const ir::Value& value = module_[id];
  if (inlining_.form(id) == Form::Declared) {
    const Expression initial = spell(id);
    name_of(id) = names_.claim(value.name, "t");
    return declaration(value, name_of(id), initial);
  }
  if (inlining_.form(id) != Form::Compound) return spell(id).text;
  const ir::Value& update = module_[value.operands[1]];
  const std::string place = expression(value.operands[0]).text;
  const ir::Type& type = module_[update.type];
  if (is_integer(type.scalar) && module_.constant_bits(update.operands[1]) == 1 && type.kind == ir::TypeKind::Scalar) {
    if (update.op == Op::Add) return place + "++";
    if (update.op == Op::Subtract) return place + "--";
  }
  return fmt::format("{} {}= {}", place, symbol_of(update.op, type.scalar), compound_operand(update).text);
}

std::string Printer::condition(const Expression& test) const {
  return syntax_.parenthesizes_conditions ? fmt::format("({})", test.text) : test.text;
}

void Printer::write_branch(ValueId id) {
  for (std::string_view opening = "if";; opening = "} else if") {
    const ir::Value& branch = module_[id];
    Statements then = statements_of(branch.blocks[0]);
    Statements otherwise = statements_of(branch.blocks[1]);
    const bool negated = then.empty() && !otherwise.empty();
    if (negated) then.swap(otherwise);
    const Expression test = negated ? negation(branch.operands[0]) : expression(branch.operands[0]);
    line(fmt::format("{} {} {{", opening, condition(test)));
    write_nested(then);
    if (otherwise.size() == 1 && module_[otherwise[0]].op == Op::If) {
      id = otherwise[0];
      continue;
    }
    if (!otherwise.empty()) {
      line("} else {");
      write_nested(otherwise);
    }
    break;
  }
  line("}");
}

Printer::LoopShape Printer::shape_of(ValueId loop) const {
  LoopShape shape{.body = statements_of(module_[loop].blocks[0]), .step = statements_of(module_[loop].blocks[1])};
  shape.step_fits = shape.step.empty() || (shape.step.size() == 1 && module_[shape.step[0]].op == Op::Store);
  if (!shape.body.empty() && module_[shape.body[0]].op == Op::If) {
    const ir::Value& first = module_[shape.body[0]];
    for (const size_t exit : {0, 1}) {
      const Statements leaving = statements_of(first.blocks.at(exit));
      if (leaving.size() != 1 || module_[leaving[0]].op != Op::Break) continue;
      Statements staying = statements_of(first.blocks.at(1 - exit));
      if (staying.empty() || !ir::info(module_[staying.back()].op).is(ir::kJump)) {
        staying.insert(staying.end(), shape.body.begin() + 1, shape.body.end());
      }
      shape.test = first.operands[0];
      shape.negated = exit == 0;
      shape.body = std::move(staying);
      break;
    }
  }
  if (!shape.body.empty() && module_[shape.body.back()].op == Op::Continue) shape.body.pop_back();
  return shape;
}

void Printer::write_loop(ValueId id, ValueId counter) {
  const ir::Value& loop = module_[id];
  if (loop.immediate != 0 && !syntax_.unroll_hint.empty()) line(syntax_.unroll_hint);
  LoopShape shape = shape_of(id);
  const bool endless = !jumps(module_, loop.blocks[0], Op::Break);
  if (!shape.step_fits) {
    const bool reaches_end = shape.body.empty() || !ir::info(module_[shape.body.back()].op).is(ir::kJump);
    if (jumps(module_, loop.blocks[0], Op::Continue) || !reaches_end) {
      write_loop_with_long_step(loop);
      return;
    }
    shape.body.append_range(std::exchange(shape.step, {}));
  }

  const Names::Scope scope(names_);
  const std::string start = counter ? simple_statement(counter) : "";
  // WGSL refuses a loop that has no way out, unless it has a condition.
  Expression test{"true"};
  if (shape.test) test = shape.negated ? negation(shape.test) : expression(shape.test);
  if (!shape.step.empty()) {
    line(fmt::format("for ({}; {}; {}) {{", start, test.text, simple_statement(shape.step[0])));
  } else if (!shape.test && !endless && syntax_.has_continuing) {
    line("loop {");
  } else {
    line(fmt::format("while {} {{", condition(test)));
  }
  write_nested(shape.body);
  line("}");
}

void Printer::write_loop_with_long_step(const ir::Value& loop) {
  const Names::Scope scope(names_);
  const Statements step = statements_of(loop.blocks[1]);
  if (syntax_.has_continuing) {
    line("loop {");
    ++depth_;
    if (!jumps(module_, loop.blocks[0], Op::Break)) line("if false { break; }");
    write_statements(statements_of(loop.blocks[0]));
    line("continuing {");
    write_nested(step);
    line("}");
  } else {
    const std::string again = names_.claim("again", "");
    line(fmt::format("for (bool {0} = false;; {0} = true) {{", again));
    ++depth_;
    line(fmt::format("if ({}) {{", again));
    write_nested(step);
    line("}");
    write_statements(statements_of(loop.blocks[0]));
  }
  --depth_;
  line("}");
}

}  // namespace spate::targets::text
