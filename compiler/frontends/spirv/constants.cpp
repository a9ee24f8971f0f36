#include "spate/compiler/frontends/spirv/constants.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate::spirv_frontend {
namespace {

template <typename Number, typename... Base>
std::optional<Number> parse_whole_text(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> parse_integer_bits(std::string_view text, uint32_t width, bool is_signed) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool hex = text.starts_with("0x");
  const auto size = parse_whole_text<uint64_t>(text.substr(hex ? 2 : 0), hex ? 16 : 10);
  const uint64_t all = UINT64_MAX >> (64 - width);
  const uint64_t largest = is_signed ? (all / 2) + (negative ? 1 : 0) : (negative ? 0 : all);
  if (!size || *size > largest) return std::nullopt;
  return (negative ? -*size : *size) & all;
}

uint64_t parse_specialization(const Binary& binary, const TypeTable& types, Id id, std::string_view text) {
  const Instruction& type = binary.type_of(id);
  const auto refuse = [&](std::string_view wanted) {
    fail("the specialisation constant {} takes {}, not {:?}", binary.name(id), wanted, text);
  };
  if (type.op == SpvOpTypeBool) {
    if (text != "true" && text != "1" && text != "false" && text != "0") refuse("true or false");
    return text == "true" || text == "1" ? 1 : 0;
  }
  if (type.op == SpvOpTypeInt) {
    const auto bits = parse_integer_bits(text, type[0], type[1] != 0);
    if (!bits) refuse(fmt::format("{} integer of {} bits", type[1] != 0 ? "a signed" : "an unsigned", type[0]));
    return *bits;
  }
  const auto number = parse_whole_text<double>(text);
  if (!number) refuse("a number");
  return ir::from_number(types.stored_scalar(type.result), *number);
}

/// Constants of one id are set together: GLSL's `local_size_x_id` makes a second one, with no name.
bool is_set_by(const Binary& binary, Id constant, const std::string& name) {
  const auto id = binary.decoration(constant, SpvDecorationSpecId);
  if (!id) return binary.name(constant) == name;
  return std::ranges::any_of(binary.specializations, [&](const Instruction* other) {
    return binary.decoration(other->result, SpvDecorationSpecId) == id && binary.name(other->result) == name;
  });
}

Site constant_site(const Binary& binary, TypeTable& types, Writer& writer, const Instruction& instruction) {
  return {binary, types, writer, instruction, [&](Id id) {
            const ir::ValueId value = constant_value(binary, types, writer, id);
            if (!value) fail("{} is not supported in a constant", name_of(binary[id].op));
            return value;
          }};
}

}  // namespace

void specialize(Binary& binary, std::span<const std::pair<std::string, std::string>> defines) {
  // The builder folds what is constant, so translating an expression works it out.
  ir::Module scratch;
  TypeTable types(binary, scratch.types);
  Writer writer(scratch, ir::Builder(scratch).add_function("", {}, scratch.types.none()));
  for (const Instruction* constant : binary.specializations) {
    if (constant->op != SpvOpSpecConstantOp) {
      for (const auto& [name, text] : defines) {
        if (!is_set_by(binary, constant->result, name)) continue;
        binary.settled[constant->result] = {parse_specialization(binary, types, constant->result, text)};
      }
      continue;
    }
    Instruction plain = *constant;
    plain.op = static_cast<SpvOp>(plain[0]);
    plain.operands.erase(plain.operands.begin());
    try {
      const Site site = constant_site(binary, types, writer, plain);
      ir::ValueId value = translate_arithmetic(site);
      if (!value) value = translate_composite(site);
      if (const auto literal = value ? ir::literal_of(scratch, value) : std::nullopt) {
        binary.settled[constant->result].assign(literal->bits.begin(), literal->bits.begin() + literal->count);
      }
    } catch (const Error&) {
      continue;  // It is reported if a kernel uses it, with the place.
    }
  }
}

ir::ValueId constant_value(const Binary& binary, TypeTable& types, Writer& writer, Id id) {
  const Instruction& definition = binary[id];
  const ir::TypeId type = types[definition.type];
  if (const auto bits = binary.constant(id)) return writer.constant(type, *bits);
  switch (definition.op) {
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
    case SpvOpConstantNull:
    case SpvOpUndef: return translate_composite(constant_site(binary, types, writer, definition));
    case SpvOpSpecConstantOp:
      if (!binary.settled.contains(id)) {
        fail("{} is not supported on these specialisation constants", name_of(static_cast<SpvOp>(definition[0])));
      }
      return writer.build(type, [&](uint32_t index) {
        return writer.constant(writer.module.types.part(type), binary.settled.at(id).at(index));
      });
    default: return {};
  }
}

}  // namespace spate::spirv_frontend
