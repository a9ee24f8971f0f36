#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {

void translate_printf(const Site& site) {
  const std::string format = site.binary[site.instruction[2]].text(0);
  size_t next = 3;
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
    if (next == site.instruction.operands.size())
      fail("printf's format {:?} has more conversions than there are values", format);
    const Id type = site.binary[site.instruction[next]].type;
    if (type == 0 || !site.writer.module[site.types[type]].is_scalar_or_vector()) {
      fail("printf takes only scalars and vectors");
    }
    const bool as_signed = conversion == 'd' || conversion == 'i';
    print.operands.push_back(site.operand(next++, as_signed ? Sign::Signed : Sign::Unsigned));
    print.name += "{}";
  }
  if (print.name.ends_with('\n')) print.name.pop_back();
  site.writer.append(std::move(print));
}

}  // namespace spate::spirv_frontend
