#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/constants.hpp"
#include "spate/compiler/frontends/spirv/translator.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

/// Inlining can multiply a small source.
constexpr size_t kMostInstructions = 200'000;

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
    fences_.note(block.code, at, span);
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
  } else if (is_access_chain(instruction.op) || copies_pointer || instruction.op == SpvOpPtrAccessChain) {
    Place place = follow_chain(frame, instruction);
    frame.places[instruction.result] = std::move(place);
  } else if (instruction.op == SpvOpStore || instruction.op == SpvOpCopyMemory) {
    const Place target = place_of(frame, instruction[0]);
    const ValueId value = instruction.op == SpvOpStore ? value_of(frame, instruction[1])
                                                       : memory_.load(writer, place_of(frame, instruction[1]));
    memory_.in_each_buffer(writer, target, 0, [&](const Place& place) {
      memory_.store(writer, place, value);
      return ValueId{};
    });
  } else {
    return false;
  }
  return true;
}

Place Translator::follow_chain(Frame& frame, const Instruction& chain) {
  Writer& writer = frame.writer;
  const auto index_of = [&](Id id) {
    const ValueId index = value_of(frame, id);
    return module_.type_of(index).scalar == Scalar::U32 ? index : writer.convert(Scalar::U32, writer.reach(index));
  };
  Place place = place_of(frame, chain[0]);
  std::span<const Id> steps = chain.from(1);
  if (chain.op == SpvOpPtrAccessChain) {
    if (!place.address) fail("arithmetic on a pointer to a variable is not supported; index an array");
    const ValueId base = memory_.device_address(writer, place);
    const Address step{.terms = {{index_of(steps[0]), types_.stride({binary_[chain[0]].type})}}};
    place = {.type = place.type, .address = advance(writer, base, step), .pointee = place.type};
    steps = steps.subspan(1);
  }
  for (const Id id : steps) {
    place.type = types_.part(place.type, static_cast<uint32_t>(binary_.constant(id).value_or(0)));
    place.path.push_back(index_of(id));
  }
  return place;
}

ValueId Translator::compute_extended(Frame& frame, const Instruction& instruction) {
  const Site site = site_of(frame, instruction);
  const std::string set = binary_[instruction[0]].text(0);
  if (set == "NonSemantic.DebugPrintf") {
    translate_printf(site);
    return {};
  }
  if (set != "GLSL.std.450") fail("the instruction set {:?} is not supported", set);
  const ValueId value = translate_glsl(site);
  if (instruction[1] == GLSLstd450Modf || instruction[1] == GLSLstd450Frexp) {
    const Place place = place_of(frame, instruction[3]);
    memory_.store(frame.writer, place, glsl_second_result(site, module_[types_[place.type]].scalar));
  }
  return value;
}

ValueId Translator::compute(Frame& frame, const Instruction& instruction) {
  Writer& writer = frame.writer;
  const Site site = site_of(frame, instruction);
  if (is_atomic(instruction.op) || instruction.op == SpvOpLoad || instruction.op == SpvOpArrayLength) {
    return memory_.in_each_buffer(writer, place_of(frame, instruction[0]), instruction.type, [&](const Place& place) {
      if (instruction.op == SpvOpLoad) return memory_.load(writer, place);
      return is_atomic(instruction.op) ? translate_atomic(site, memory_, place)
                                       : memory_.length(writer, place, instruction[1]);
    });
  }
  switch (instruction.op) {
    case SpvOpFunctionCall: return call(frame, instruction);
    case SpvOpControlBarrier:
      if (binary_.constant(instruction[0]) != SpvScopeWorkgroup) {
        fail("a barrier for one wave is not supported; use GroupMemoryBarrierWithGroupSync");
      }
      return writer.op(Op::Barrier);
    case SpvOpMemoryBarrier:  // See Fences.
    case SpvOpAssumeTrueKHR: return {};
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr: return site.as_result(site.value_of(instruction[0]));
    case SpvOpExtInst: return compute_extended(frame, instruction);
    default: break;
  }
  if (instruction.type != 0) types_[instruction.type];  // A type that the IR lacks says more than an opcode.
  for (const auto translate_kind : {translate_arithmetic, translate_composite, translate_matrix, translate_subgroup}) {
    if (const ValueId value = translate_kind(site)) return value;
  }
  fail("the SPIR-V instruction {} is not supported", name_of(instruction.op));
}

Site Translator::site_of(Frame& frame, const Instruction& instruction) {
  return {binary_, types_, frame.writer, instruction, [this, &frame](Id id) { return value_of(frame, id); }};
}

ValueId Translator::value_of(Frame& frame, Id id) {
  if (const auto known = frame.values.find(id); known != frame.values.end()) return known->second;
  if (const auto place = frame.places.find(id); place != frame.places.end() && place->second.address) {
    return memory_.device_address(frame.writer, place->second);
  }
  if (const ValueId constant = constant_value(binary_, types_, frame.writer, id)) return constant;
  // Its fault has been reported; go on, to find others.
  if (failed_.contains(id)) return frame.writer.zero(types_[binary_[id].type]);
  fail("the SPIR-V instruction {} is not supported", name_of(binary_[id].op));
}

Place Translator::place_of(Frame& frame, Id id) {
  if (const auto known = frame.places.find(id); known != frame.places.end()) return known->second;
  const Instruction& definition = binary_[id];
  if (types_.is_device_address(definition.type)) {
    const Id pointee = binary_[definition.type][1];
    return {.type = pointee, .address = value_of(frame, id), .pointee = pointee};
  }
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
