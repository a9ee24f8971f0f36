#include "spate/dsl/editor/hover.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/builtins.hpp"

namespace spate::dsl::editor {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// What the analyses together have of a name.
struct Findings {
  const Declaration* declared = nullptr;
  std::optional<BuiltinSummary> builtin;
  Meanings meanings;
  Variety signatures;
};

std::optional<BuiltinSummary> builtin_at(const Mention& mention) {
  if (mention.whole == nullptr) return summarize_builtin(mention.word.text);
  const auto* whole = mention.whole->as<syntax::Name>();
  if (whole == nullptr || whole->text != "shader") return std::nullopt;
  return summarize_builtin(fmt::format("shader.{}", mention.word.text));
}

Findings gather(std::span<const Sighting> sightings) {
  Findings found;
  Findings where_declared;
  for (const auto& [analysis, mention] : sightings) {
    const Facts& facts = analysis->facts();
    const Meanings& here = facts.meanings(mention->word.span);
    found.meanings.add(here);
    if (mention->call != nullptr) found.signatures.add(facts.signatures(mention->call->span));
    for (const syntax::Function* function : here.functions)
      where_declared.signatures.add(facts.signatures(function->span));
    for (const Declaration* declared : analysis->declarations_of(*mention)) {
      if (found.declared == nullptr) found.declared = declared;
      const Meanings& there = facts.meanings(declared->name.span);
      where_declared.meanings.add(there);
      if (!here.types.empty()) continue;
      for (const syntax::Function* function : there.functions) {
        where_declared.signatures.add(facts.signatures(function->span));
      }
    }
  }
  if (found.meanings.types.empty()) found.meanings = where_declared.meanings;
  if (found.signatures.empty()) found.signatures = where_declared.signatures;
  if (found.declared == nullptr) found.builtin = builtin_at(*sightings[0].mention);
  return found;
}

std::string_view keyword_of(const Declaration* declared) {
  if (declared == nullptr) return "";
  if (declared->kind == Declaration::Kind::Var) return "var ";
  return declared->kind == Declaration::Kind::Let || declared->kind == Declaration::Kind::Definition ? "let " : "";
}

/// ": f32 | f16", ": u32 = 4" or " = vec4f".
std::string types_and_values(const Meanings& meanings) {
  constexpr size_t kMostValues = 8;
  const bool shows_values = !meanings.varies && (meanings.is_type || meanings.values.texts.size() <= kMostValues);
  std::string values = shows_values ? " = " + meanings.values.joined(" | ") : "";
  if (meanings.is_type && meanings.types.texts.size() == 1) return values;
  return ": " + meanings.types.joined(" | ") + values;
}

}  // namespace

std::string comment_on(const Declaration& declared) {
  const Span& span = declared.name.span;
  const std::string_view line = span.file->line(span.line);
  // A comment is about the first thing that its line declares.
  const std::string_view before = trimmed(line.substr(0, span.column - 1));
  if (!before.empty() && before != "let" && before != "var") return "";
  const size_t start = line.find("//");
  if (start != std::string_view::npos && std::ranges::count(line.substr(0, start), '"') % 2 == 0) {
    return std::string(trimmed(line.substr(start + 2)));
  }
  uint32_t first = span.line;
  while (trimmed(span.file->line(first - 1)).starts_with("//")) --first;
  std::string text;
  for (uint32_t number = first; number < span.line; ++number) {
    text += fmt::format("{}{}", number > first ? "\n" : "", trimmed(trimmed(span.file->line(number)).substr(2)));
  }
  return text;
}

std::string written_form(const Declaration& declared) {
  if (declared.type != nullptr) return std::string(syntax::text_of(declared.type->span));
  const syntax::Expression* value = declared.value;
  if (value == nullptr || value->as<syntax::Object>() != nullptr || value->as<syntax::If>() != nullptr) return "";
  std::string text(syntax::text_of(value->span));
  const auto* function = value->as<syntax::Function>();
  if (function != nullptr && function->result != nullptr) {
    text += fmt::format(" -> {}", syntax::text_of(function->result->span));
  }
  return text;
}

std::optional<Hover> hover_over(std::span<const Sighting> sightings) {
  if (sightings.empty()) return std::nullopt;
  const Mention& mention = *sightings[0].mention;
  const Findings found = gather(sightings);
  const Declaration* declared = found.declared;
  Hover hover{.span = mention.word.span};
  if (declared != nullptr && declared->imported != nullptr) {
    hover.code = fmt::format("import {:?}", declared->imported->source->path());
    return hover;
  }

  const std::string_view name = mention.word.text;
  const std::string head = fmt::format("{}{}", keyword_of(declared), name);
  const bool is_function = !found.meanings.functions.empty();
  const bool is_known = !found.meanings.types.empty();
  if (found.builtin) {
    const bool is_generic = is_known && !found.meanings.varies && found.meanings.values.joined("") != name;
    hover.code = found.builtin->signature + (is_generic ? types_and_values(found.meanings) : "");
    hover.remark = found.builtin->remark;
  } else if (declared != nullptr && (is_function || !is_known) && !written_form(*declared).empty()) {
    const bool has_colon = declared->type != nullptr || declared->kind == Declaration::Kind::Field;
    hover.code = fmt::format("{}{}{}", head, has_colon ? ": " : " = ", written_form(*declared));
  } else if (is_known || declared != nullptr) {
    hover.code = head + (is_known ? types_and_values(found.meanings) : "");
  } else {
    return std::nullopt;
  }
  if (!found.meanings.is_type) {
    for (const std::string& signature : found.signatures.texts) {
      const std::string line = fmt::format("{}{}", name, signature);
      if (line != hover.code) hover.code += '\n' + line;
    }
    if (found.signatures.has_more) hover.code += "\n...";
  }
  if (declared != nullptr) hover.remark = comment_on(*declared);
  return hover;
}

}  // namespace spate::dsl::editor
