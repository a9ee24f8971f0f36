#include "spate/compiler/frontends/spirv/kernel.hpp"

#include <algorithm>
#include <cctype>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/workgroup.hpp"
#include "spate/compiler/frontends/spirv/translator.hpp"

namespace spate::spirv_frontend {
namespace {

ir::Module empty_module(const Binary& binary, const EntryPoint& entry, const Origin& origin) {
  ir::Module module{.span = origin.span, .sources = origin.sources};
  const auto size = binary.workgroup_size(entry);
  if (!size) fail("the workgroup size can't be worked out from its specialisation constants");
  const auto [x, y, z] = *size;
  if (!is_legal_workgroup(*size)) {
    fail("a workgroup of {} x {} x {} must have from 1 to {} invocations", x, y, z, kMostInvocations);
  }
  std::ranges::transform(*size, module.workgroup_size.begin(),
                         [](uint64_t side) { return static_cast<uint32_t>(side); });
  return module;
}

void set_attributes(ir::Module& module, const std::string& name, const Origin& origin, Diagnostics& diagnostics) {
  const auto buffer = std::ranges::find(module.globals, ir::Space::Buffer, &ir::Global::space);
  const Scalar dtype = buffer != module.globals.end() ? module.types.first_scalar(buffer->type) : Scalar::F32;
  std::vector<std::pair<std::string, std::string>> settings{{"kernel_name", name},
                                                            {"dtype", std::string(spate::name_of(dtype))}};
  for (const auto* stronger : {&origin.attributes, &origin.overrides}) {
    for (const auto& setting : *stronger) {
      std::erase_if(settings, [&](const auto& weaker) { return weaker.first == setting.first; });
    }
    settings.append_range(*stronger);
  }
  for (const auto& [attribute, value] : settings) {
    try {
      module.attributes.set(attribute, value);
    } catch (const Error& error) {
      diagnostics.error(origin.span, error.what());
    }
  }
}

}  // namespace

std::optional<ir::ValidModule> read_kernel(const Binary& binary, const EntryPoint& entry, const std::string& name,
                                           const Origin& origin, Diagnostics& diagnostics) {
  const size_t earlier_errors = diagnostics.errors_reported();
  const auto failed = [&] { return diagnostics.errors_reported() > earlier_errors; };
  try {
    ir::Module draft = empty_module(binary, entry, origin);
    Translator surveyor(binary, origin, draft, nullptr, diagnostics);
    surveyor.translate(entry.function);
    if (failed()) return std::nullopt;
    const Survey survey = surveyor.take_survey();

    ir::Module module = empty_module(binary, entry, origin);
    Translator(binary, origin, module, &survey, diagnostics).translate(entry.function);
    set_attributes(module, name, origin, diagnostics);
    if (failed()) return std::nullopt;
    module[module.entry].name = name;
    return ir::ValidModule(std::move(module));
  } catch (const SourceError& error) {
    diagnostics.report(error.diagnostic());
  } catch (const Error& error) {
    // A second sighting of a reported fault would only add a vaguer place.
    if (!failed()) diagnostics.error(origin.span, error.what());
  }
  return std::nullopt;
}

Span token_at(const SourceFile& file, uint32_t line, uint32_t column) {
  const std::string_view text = file.line(line);
  if (text.empty()) return {.file = &file, .line = line, .column = std::max(column, 1U), .length = 1};
  size_t start = column == 0 ? std::min(text.find_first_not_of(" \t"), text.size()) : 0;
  for (uint32_t passed = 1; passed < column && start < text.size(); ++passed) {
    ++start;
    while (start < text.size() && (text[start] & 0xC0) == 0x80) ++start;
  }
  size_t end = start;
  while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_')) ++end;
  return {.file = &file,
          .line = line,
          .column = static_cast<uint32_t>(start + 1),
          .length = static_cast<uint32_t>(std::max<size_t>(end - start, 1))};
}

}  // namespace spate::spirv_frontend
