#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/translator.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// Inlining can multiply a small source.
constexpr size_t kMostInstructions = 200'000;

/// The IR's one barrier orders all memory, so it serves for a fence next to it.
bool is_beside_barrier(std::span<const Instruction* const> code, size_t at) {
  const auto is_other = [](const Instruction* one) { return one->op != SpvOpMemoryBarrier; };
  size_t before = at;
  while (before > 0 && !is_other(code[before])) --before;
  while (at + 1 < code.size() && !is_other(code[at])) ++at;
  return code[before]->op == SpvOpControlBarrier || code[at]->op == SpvOpControlBarrier;
}

}  // namespace

void Translator::emit_code(Frame& frame, const BasicBlock& block) {
  Writer& writer = frame.writer;
  for (const Instruction* phi : block.phis) {
    const ValueId variable = phi_variable(frame, *phi);
    writer.keep_in(frame.values[phi->result] = writer.load(variable), variable);
  }
  for (size_t at = 0; at < block.code.size(); ++at) {
    const Instruction& instruction = *block.code[at];
    locate(frame, instruction);
    const Span span = writer.span;
    if (++work_ > kMostInstructions || module_.values.size() > 4 * kMostInstructions) {
      const std::string message =
          fmt::format("with its calls inlined, the kernel has over {} instructions", kMostInstructions);
      throw SourceError({.span = span, .message = message});
    }
    if (instruction.op == SpvOpMemoryBarrier && is_beside_barrier(block.code, at)) continue;
    try {
      emit_instruction(frame, instruction);
    } catch (const SourceError&) {
      throw;
    } catch (const Error& error) {
      const auto has_failed = [&](Id operand) { return failed_.contains(operand); };
      if (std::ranges::none_of(instruction.operands, has_failed)) diagnostics_.error(span, error.what());
      failed_.insert(instruction.result != 0 ? instruction.result : UINT32_MAX);
    }
  }
}

void Translator::emit_instruction(Frame& frame, const Instruction& instruction) {
  if (emit_memory_access(frame, instruction)) return;
  const ValueId value = compute(frame, instruction);
  if (value && instruction.result != 0) {
    frame.values[instruction.result] = frame.writer.named(binary_.name(instruction.result), value);
  }
}

bool Translator::emit_memory_access(Frame& frame, const Instruction& instruction) {
  Writer& writer = frame.writer;
  const bool copies_pointer = instruction.op == SpvOpCopyObject && binary_[instruction.type].op == SpvOpTypePointer;
  if (instruction.op == SpvOpVariable) {
    const Id type = binary_[instruction.type][1];
    const Place place{.variable = instruction.result,
                      .type = type,
                      .local = writer.declare(binary_.name(instruction.result), types_[type]),
                      .stored_once = effects_[frame.function].stores_once(instruction.result)};
    frame.places[instruction.result] = place;
    if (instruction.operands.size() > 1) memory_.store(writer, place, value_of(frame, instruction[1]));
  } else if (is_access_chain(instruction.op) || copies_pointer) {
    Place place = place_of(frame, instruction[0]);
    for (const Id id : instruction.from(1)) {
      ValueId index = value_of(frame, id);
      if (module_.type_of(index).scalar != Scalar::U32) index = writer.convert(Scalar::U32, writer.reach(index));
      place.type = types_.part(place.type, static_cast<uint32_t>(binary_.constant(id).value_or(0)));
      place.path.push_back(index);
    }
    frame.places[instruction.result] = std::move(place);
  } else if (instruction.op == SpvOpStore) {
    const Place place = place_of(frame, instruction[0]);
    memory_.store(writer, place, value_of(frame, instruction[1]));
  } else if (instruction.op == SpvOpCopyMemory) {
    const Place place = place_of(frame, instruction[0]);
    memory_.store(writer, place, memory_.load(writer, place_of(frame, instruction[1])));
  } else {
    return false;
  }
  return true;
}

ValueId Translator::compute(Frame& frame, const Instruction& instruction) {
  Writer& writer = frame.writer;
  const Site site = site_of(frame, instruction);
  if (is_atomic(instruction.op)) return translate_atomic(site, memory_, place_of(frame, instruction[0]));
  switch (instruction.op) {
    case SpvOpLoad: return memory_.load(writer, place_of(frame, instruction[0]));
    case SpvOpFunctionCall: return call(frame, instruction);
    case SpvOpControlBarrier:
      if (binary_.constant(instruction[0]) != SpvScopeWorkgroup) {
        fail("a barrier for one wave is not supported; use GroupMemoryBarrierWithGroupSync");
      }
      return writer.op(Op::Barrier);
    case SpvOpMemoryBarrier:
      fail("a memory barrier with no group sync is not supported; use GroupMemoryBarrierWithGroupSync");
    case SpvOpArrayLength: fail("a buffer's length (GetDimensions) is not supported; pass it as a uniform");
    case SpvOpExtInst: {
      const std::string set = binary_[instruction[0]].text(0);
      if (set == "NonSemantic.DebugPrintf") fail("printf is not supported");
      if (set != "GLSL.std.450") fail("the instruction set {:?} is not supported", set);
      const ValueId value = translate_glsl(site);
      if (instruction[1] == GLSLstd450Modf) {
        memory_.store(writer, place_of(frame, instruction[3]), site.op(Op::Trunc, {site.operand(2)}));
      }
      return value;
    }
    default: break;
  }
  if (instruction.type != 0) types_[instruction.type];  // A type that the IR lacks says more than an opcode.
  for (const auto translate_kind : {translate_arithmetic, translate_composite, translate_subgroup}) {
    if (const ValueId value = translate_kind(site)) return value;
  }
  fail("the SPIR-V instruction {} is not supported", name_of(instruction.op));
}

Site Translator::site_of(Frame& frame, const Instruction& instruction) {
  return {binary_, types_, frame.writer, instruction, [this, &frame](Id id) { return value_of(frame, id); }};
}

ValueId Translator::value_of(Frame& frame, Id id) {
  if (const auto known = frame.values.find(id); known != frame.values.end()) return known->second;
  const Instruction& definition = binary_[id];
  const ir::TypeId type = types_[definition.type];
  if (const auto bits = binary_.constant(id)) return frame.writer.constant(type, *bits);
  switch (definition.op) {
    // Composite constants are instructions in the IR, so each use makes its own.
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpConstantNull:
    case SpvOpUndef: return translate_composite(site_of(frame, definition));
    case SpvOpSpecConstantOp: fail("expressions of specialisation constants are not supported");
    default:
      if (failed_.contains(id)) return frame.writer.zero(type);  // Its fault has been reported; go on, to find others.
      fail("the SPIR-V instruction {} is not supported", name_of(definition.op));
  }
}

Place Translator::place_of(Frame& frame, Id id) {
  if (const auto known = frame.places.find(id); known != frame.places.end()) return known->second;
  const Instruction& definition = binary_[id];
  if (definition.op != SpvOpVariable || definition[0] == SpvStorageClassFunction) {
    fail("a pointer that comes from {} is not supported", name_of(definition.op));
  }
  Place place{.variable = id, .type = binary_[definition.type][1]};
  if (definition[0] == SpvStorageClassPrivate) {
    if (!privates_.contains(id)) {
      const auto initial = [&] { return definition.operands.size() > 1 ? value_of(frame, definition[1]) : ValueId{}; };
      const ValueId variable = frame.writer.declare(binary_.name(id), types_[place.type], initial);
      privates_[id] = variable;
    }
    place.local = privates_[id];
  }
  return place;
}

}  // namespace spate::spirv_frontend
