#include "spate/compiler/frontends/spirv/translator.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/tidy.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {

using ir::Op;
using ir::ValueId;

Translator::Translator(const Binary& binary, const Origin& origin, ir::Module& module, const Survey* earlier,
                       Diagnostics& diagnostics)
    : binary_(binary),
      origin_(origin),
      module_(module),
      diagnostics_(diagnostics),
      types_(binary, module.types),
      effects_(binary),
      interface_(binary, origin, types_, module, earlier),
      memory_(binary, types_, interface_),
      fences_(binary),
      surveying_(earlier == nullptr) {}

void Translator::translate(Id entry) {
  entry_ = entry;
  std::set<Id> variables = effects_[entry].globals;
  if (binary_.entry_points.size() == 1) {
    for (const Instruction* variable : binary_.variables) variables.insert(variable->result);
  }
  is_bindless_ = std::ranges::any_of(
      effects_[entry].globals, [&](Id variable) { return resource_of(binary_, variable) == Resource::BufferArray; });
  interface_.declare(variables);
  module_.entry = function_for(entry);
  if (surveying_ || !failed_.empty()) return;
  interface_.check_index_fields(diagnostics_);
  fences_.check(module_, interface_.coherent_buffers(), diagnostics_);
  load_parts_of_words_atomically(module_);
}

Survey Translator::take_survey() {
  memory_.finish_survey(module_);
  return std::move(interface_.survey());
}

const Statements& Translator::tree_of(Id function, Returns returns) {
  const std::pair key(function, returns);
  if (!trees_.contains(key)) trees_.emplace(key, structure(binary_, binary_.functions.at(function), returns));
  return trees_.at(key);
}

ir::FunctionId Translator::function_for(Id id) {
  if (const auto known = functions_.find(id); known != functions_.end()) return known->second;
  const Function& source = binary_.functions.at(id);
  std::vector<ir::Member> parameters;
  parameters.reserve(source.parameters.size());
  for (const Instruction* parameter : source.parameters) {
    parameters.push_back({binary_.name(parameter->result), types_[parameter->type]});
  }
  const ir::TypeId result = types_[source.definition->type];
  const std::string name = binary_.name(id);

  ir::Builder builder(module_);
  const SourceFile* file = file_of(source.location);
  builder.span = file != nullptr ? token_at(*file, source.location.line, source.location.column) : origin_.span;
  const ir::FunctionId function = builder.add_function(name.empty() ? "function" : name, parameters, result);
  Writer writer(module_, function);
  writer.span = builder.span;
  Frame frame{.writer = writer, .function = id, .fallback = builder.span};
  for (size_t index = 0; index < parameters.size(); ++index) {
    frame.values[source.parameters[index]->result] = module_[function].parameters[index];
  }

  if (id == entry_) memory_.clear_workgroup_memory(writer, effects_[id].globals);
  emit(frame, tree_of(id, Returns::Kept));
  std::vector<ValueId>& body = module_[writer.block].values;
  if (module_[result].kind != ir::TypeKind::Void) {
    // An OpUnreachable, or the end of a loop that only returns leave.
    if (!writer.ended() && ir::falls_through(module_, writer.block)) writer.jump(Op::Return, writer.zero(result));
  } else if (writer.ended()) {
    body.pop_back();
  }
  writer.finish();
  if (failed_.empty()) tidy(module_, function);
  return functions_[id] = function;
}

/// The IR passes no pointers and has no private globals, and a buffer's index must be seen to come from its field.
/// Library functions are inlined too, so that their accesses are placed at the call.
bool Translator::must_inline(Frame& frame, const Instruction& call) {
  const Function& callee = binary_.functions.at(call[0]);
  const auto needs_it = [&](Id variable) {
    const Resource resource = resource_of(binary_, variable);
    return binary_[variable][0] == SpvStorageClassPrivate || resource == Resource::BufferArray ||
           (resource == Resource::Uniforms && callee.labels.size() == 1);
  };
  // A constructor, say, of a struct that keeps the index.
  const bool wraps_index = is_bindless_ && binary_[call.type].op == SpvOpTypeStruct;
  const auto carries_reference = [&](Id argument) {
    const Instruction& type = binary_.type_of(argument);
    const bool may_pick = wraps_index || type.op == SpvOpTypeStruct || (type.op == SpvOpTypeInt && type[0] == 64);
    return type.op == SpvOpTypePointer || (may_pick && interface_.holds_field(value_of(frame, argument)));
  };
  return (callee.location.file != 0 && file_of(callee.location) == nullptr) || types_.is_device_address(call.type) ||
         std::ranges::any_of(effects_[call[0]].globals, needs_it) ||
         std::ranges::any_of(call.from(1), carries_reference);
}

ValueId Translator::call(Frame& frame, const Instruction& instruction) {
  Writer& writer = frame.writer;
  const std::span<const Id> arguments = instruction.from(1);
  if (!must_inline(frame, instruction)) {
    std::vector<ValueId> values;
    for (const Id argument : arguments) values.push_back(writer.reach(value_of(frame, argument)));
    return writer.call(function_for(instruction[0]), std::move(values));
  }

  const Function& callee = binary_.functions.at(instruction[0]);
  Frame inner{.writer = writer, .function = instruction[0], .fallback = writer.span};
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Id parameter = callee.parameters[index]->result;
    if (binary_.type_of(parameter).op == SpvOpTypePointer && !types_.is_device_address(binary_[parameter].type)) {
      inner.places[parameter] = place_of(frame, arguments[index]);
    } else {
      inner.values[parameter] = value_of(frame, arguments[index]);
    }
  }
  const ir::TypeId type = types_[instruction.type];
  const auto gives_value = [&](Id label) { return binary_.blocks.at(label).terminator->op == SpvOpReturnValue; };
  inner.result_is_variable = std::ranges::count_if(callee.labels, gives_value) > 1;
  if (inner.result_is_variable) inner.result = writer.declare(binary_.name(instruction[0]) + "_result", type);

  emit(inner, tree_of(instruction[0], Returns::Inlined));
  writer.span = inner.fallback;
  if (inner.result_is_variable) return writer.load(inner.result);
  return inner.result || module_[type].kind == ir::TypeKind::Void ? inner.result : writer.zero(type);
}

void Translator::emit(Frame& frame, const Statements& list) {
  for (const Statement& statement : list) emit(frame, statement);
}

void Translator::emit(Frame& frame, const Statement& statement) {
  Writer& writer = frame.writer;
  const Instruction* source = statement.source;
  if (source != nullptr) locate(frame, *source);
  const auto first = [&] { emit(frame, statement.first); };
  const auto second = [&] { emit(frame, statement.second); };
  using enum Statement::Kind;
  switch (statement.kind) {
    case Code: return emit_code(frame, binary_.blocks.at(statement.label));
    case Edge: return emit_edge(frame, statement);
    case If: return writer.add_if(condition_of(frame, statement.condition), first, second);
    case Loop: return writer.add_loop(first, second, ((*source)[2] & SpvLoopControlUnrollMask) != 0);
    case Lower: frame.flags[statement.label] = writer.declare("left_early", module_.types.scalar(Scalar::Bool)); break;
    case Raise: break;
    case Result: {
      const ValueId value = value_of(frame, (*source)[0]);
      if (frame.result_is_variable) return writer.store(frame.result, writer.reach(value));
      frame.result = value;
      return;
    }
    case Break: return writer.jump(Op::Break);
    case Continue: return writer.jump(Op::Continue);
    case Return:
      return writer.jump(Op::Return,
                         source->operands.empty() ? ValueId{} : writer.reach(value_of(frame, (*source)[0])));
    case Jump: fail("the control flow into block %{} is not structured", statement.label);
  }
  writer.store(frame.flags.at(statement.label), writer.boolean(statement.kind == Raise));
}

ValueId Translator::phi_variable(Frame& frame, const Instruction& phi) {
  ValueId& variable = frame.phis[phi.result];
  if (!variable) variable = frame.writer.declare(binary_.name(phi.result), types_[phi.type]);
  return variable;
}

void Translator::emit_edge(Frame& frame, const Statement& edge) {
  // All are read before any is written, since one phi may feed another.
  std::vector<std::pair<ValueId, ValueId>> copies;
  for (const Instruction* phi : binary_.blocks.at(edge.label).phis) {
    const ValueId variable = phi_variable(frame, *phi);
    for (size_t at = 0; at < phi->operands.size(); at += 2) {
      if ((*phi)[at + 1] == edge.from) copies.emplace_back(variable, frame.writer.reach(value_of(frame, (*phi)[at])));
    }
  }
  for (const auto& [variable, value] : copies) frame.writer.store(variable, value);
}

ValueId Translator::condition_of(Frame& frame, const Condition& condition) {
  Writer& writer = frame.writer;
  ValueId holds = condition.kind == Condition::Kind::Flag ? writer.load(frame.flags.at(condition.id))
                                                          : writer.reach(value_of(frame, condition.id));
  if (condition.kind == Condition::Kind::Case) {
    const ValueId selector = std::exchange(holds, {});
    for (const uint64_t bits : condition.cases) {
      const ValueId equal = writer.op(Op::Equal, {selector, writer.constant(module_[selector].type, bits)});
      holds = holds ? writer.op(Op::Or, {holds, equal}) : equal;
    }
  }
  if (!condition.negated) return holds;
  return module_[holds].op == Op::Not ? module_[holds].operands[0] : writer.op(Op::Not, {holds});
}

const SourceFile* Translator::file_of(const Location& location) {
  if (location.file == 0) return nullptr;
  if (!files_.contains(location.file)) files_[location.file] = origin_.find_file(location.file);
  return files_[location.file];
}

void Translator::locate(Frame& frame, const Instruction& instruction) {
  const Location& location = instruction.location;
  const SourceFile* file = location.line == 0 ? nullptr : file_of(location);
  frame.writer.span = file != nullptr ? token_at(*file, location.line, location.column) : frame.fallback;
}

}  // namespace spate::spirv_frontend
