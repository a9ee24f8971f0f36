#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {

void translate_printf(const Site& site) {
  const std::string format = site.binary[site.instruction[2]].text(0);
  std::span<const Id> arguments = site.instruction.from(3);
  ir::Value print{.op = ir::Op::Print, .type = site.writer.module.types.none()};
  const auto add_text = [&](std::string_view text) {
    for (const char letter : text) {
      if (letter == '}' && print.name.ends_with('{')) print.name += ' ';  // Or it would stand for a value.
      print.name += letter;
    }
  };
  for (std::string_view rest = format; !rest.empty();) {
    const size_t start = std::min(rest.find('%'), rest.size());
    add_text(rest.substr(0, start));
    if (start == rest.size()) break;
    const size_t end = rest.find_first_of("%aAcdeEfFgGiopsuxX", start + 1);
    if (end == std::string_view::npos) fail("printf's format {:?} ends within a conversion", format);
    const char conversion = rest[end];
    rest.remove_prefix(end + 1);
    if (conversion == '%') {
      add_text("%");
      continue;
    }
    if (arguments.empty()) fail("printf's format {:?} has more conversions than there are values", format);
    if (const Instruction& argument = site.binary[arguments[0]]; argument.op == SpvOpString) {
      add_text(argument.text(0));
    } else {
      const size_t index = site.instruction.operands.size() - arguments.size();
      if (!site.writer.module[site.types[argument.type]].is_scalar_or_vector())
        fail("printf takes scalars and vectors");
      const bool as_signed = conversion == 'd' || conversion == 'i';
      print.operands.push_back(site.operand(index, as_signed ? Sign::Signed : Sign::Unsigned));
      print.name += "{}";
    }
    arguments = arguments.subspan(1);
  }
  if (print.name.ends_with('\n')) print.name.pop_back();
  site.writer.append(std::move(print));
}

}  // namespace spate::spirv_frontend
