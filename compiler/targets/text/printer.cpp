#include "spate/compiler/targets/text/printer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::text {
namespace {

using ir::Op;
using ir::ValueId;

/// Passes leave behind earlier versions of a struct, which mustn't take its name.
std::vector<ir::TypeId> structs_in_use(const ir::Module& module) {
  std::vector<bool> used(module.types.size());
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    used[module[function].result.index] = true;
    ir::walk(module, module[function].body, [&](ValueId id) {
      used[module[id].type.index] = true;
      for (const ValueId operand : module[id].operands) used[module[operand].type.index] = true;
    });
  }
  std::vector<ir::TypeId> structs;
  for (uint32_t i = module.types.size(); i-- > 0;) {
    const ir::Type& type = module[ir::TypeId{i}];
    if (!used[i]) continue;
    if (type.element) used[type.element.index] = true;
    for (const ir::Member& member : type.members) used[member.type.index] = true;
    if (type.kind == ir::TypeKind::Struct) structs.push_back({i});
  }
  return structs;
}

}  // namespace

Printer::Printer(ir::Module module, const Syntax& syntax)
    : module_(std::move(module)),
      names_(syntax.is_reserved),
      syntax_(syntax),
      value_names_(module_.values.size()),
      function_names_(module_.functions.size()),
      captures_(module_.functions.size()) {
  name_structs();
}

void Printer::name_structs() {
  // A member may share its name with a variable, but in C++ not with a type.
  Names members(syntax_.is_reserved);
  for (const ir::TypeId type : structs_in_use(module_)) {
    struct_names_[type].name = names_.claim(module_[type].name, "Record");
    members.claim(module_[type].name, "Record");
  }
  for (auto& [type, names] : struct_names_) {
    const Names::Scope scope(members);
    for (const ir::Member& member : module_[type].members) names.members.push_back(members.claim(member.name, "field"));
  }
}

std::string Printer::heading() const {
  std::string id = module_.attributes.id();
  std::ranges::replace_if(id, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, '_');
  return fmt::format("// {}, compiled by Spate.\n\n", id);
}

std::string Printer::functions() {
  inlining_ = Inlining(module_, {.has_ternary = syntax_.has_ternary,
                                 .has_compound = [&](const ir::Value& value) { return has_compound(value); }});
  const std::vector<ir::FunctionId> reached = ir::reached_functions(module_, module_.entry);
  for (const ir::FunctionId function : reached) {
    if (function != module_.entry) function_names_[function.index] = names_.claim(module_[function].name, "helper");
    Captures& captures = captures_[function.index];
    ir::walk(module_, module_[function].body, [&](ValueId id) {
      const ir::Value& value = module_[id];
      if (value.op == Op::Call) captures.insert_range(captures_[value.callee().index]);
      add_captures(value, captures);
    });
  }
  for (const ir::FunctionId function : reached) write_function(function);
  return std::move(text_);
}

void Printer::write_function(ir::FunctionId id) {
  const ir::Function& function = module_[id];
  const Names::Scope scope(names_);
  for (const ValueId parameter : function.parameters) name_of(parameter) = names_.claim(module_[parameter].name, "p");
  if (!text_.empty()) line("");
  line(signature(id, function_names_[id.index], captures_[id.index]) + " {");
  ++depth_;
  if (id == module_.entry) begin_entry_point();
  Statements body = statements_of(function.body);
  const bool has_result = module_[function.result].kind != ir::TypeKind::Void;
  if (!has_result && !body.empty() && module_[body.back()].op == Op::Return) body.pop_back();
  write_statements(body);
  // Compilers don't all see that a loop is only left by returning.
  if (has_result && !ends_in_return(function.body)) line(fmt::format("return {};", zero(function.result).text));
  --depth_;
  line("}");
}

void Printer::line(std::string_view text) {
  if (!text.empty()) text_.append(size_t{2} * depth_, ' ').append(text);
  text_ += '\n';
}

Expression Printer::expression(ValueId id) {
  const std::string& name = name_of(id);
  return name.empty() ? spell(id) : Expression{name};
}

Expressions Printer::expressions(std::span<const ValueId> ids) {
  Expressions written;
  written.reserve(ids.size());
  for (const ValueId id : ids) written.push_back(expression(id));
  return written;
}

Expression Printer::spell(ValueId id) {
  const ir::Value& value = module_[id];
  switch (value.op) {
    case Op::Constant: return constant(value);
    case Op::Variable:
      return value.operands.empty() ? zero(module_[value.type].element) : expression(value.operands[0]);
    case Op::Element:
    case Op::Extract: {
      if (const auto index = module_.constant_bits(value.operands[1])) {
        return part(value.operands[0], static_cast<uint32_t>(*index));
      }
      const Expressions operands = expressions(value.operands);
      return subscript(operands[0], operands[1]);
    }
    case Op::Call: {
      Expressions arguments = expressions(value.operands);
      for (const uint32_t capture : captures_[value.callee().index]) arguments.push_back({capture_name(capture)});
      return call(function_names_[value.callee().index], arguments);
    }
    default: return operation(value);
  }
}

Expression Printer::part(ValueId whole, uint32_t index) {
  const ir::Type& own = module_.type_of(whole);
  const ir::TypeId type = own.kind == ir::TypeKind::Pointer ? own.element : module_[whole].type;
  const Expression base = expression(whole);
  if (module_[type].kind == ir::TypeKind::Struct) return member(base, names_of(type).members[index]);
  if (module_[type].kind == ir::TypeKind::Vector && index < module_[type].count) {
    return member(base, component_name(index));
  }
  return subscript(base, unsigned_literal(index, index > INT32_MAX ? "u" : ""));
}

Expression Printer::negation(ValueId id) {
  const ir::Value& value = module_[id];
  if (name_of(id).empty()) {
    if (value.op == Op::Not) return expression(value.operands[0]);
    // With a NaN, a comparison and its opposite may both be false.
    const bool ordered = value.operands.size() == 2 && is_integer(module_.type_of(value.operands[0]).scalar);
    for (const auto& [one, other] : {std::pair(Op::Equal, Op::NotEqual), std::pair(Op::Less, Op::GreaterEqual),
                                     std::pair(Op::Greater, Op::LessEqual)}) {
      if (!ordered || (value.op != one && value.op != other)) continue;
      return operation({.op = value.op == one ? other : one, .type = value.type, .operands = value.operands});
    }
  }
  return unary("!", expression(id));
}

ValueId Printer::without_splat(ValueId id) const {
  const ir::Value& value = module_[id];
  const bool is_splat =
      value.op == Op::Construct && value.operands.size() == 1 && module_[value.type].kind == ir::TypeKind::Vector;
  return is_splat && inlining_.form(id) == Form::Inline ? value.operands[0] : id;
}

void Printer::effect(const ir::Value& value) { line(operation(value).text + ";"); }

}  // namespace spate::targets::text
