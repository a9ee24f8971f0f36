#include "spate/dsl/format/format.hpp"

#include <algorithm>
#include <tuple>

#include "spate/compiler/base/fail.hpp"
#include "spate/dsl/format/layout.hpp"
#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/parse.hpp"

namespace spate::dsl {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view first_line_ending(std::string_view text) {
  const size_t end = text.find_first_of("\r\n");
  if (end == std::string_view::npos) return "\n";
  return text.substr(end, text.substr(end).starts_with("\r\n") ? 2 : 1);
}

/// White space bears on meaning in Splash, so the result is parsed again rather than trusted.
bool parses_alike(const std::string& text, const std::vector<syntax::Token>& wanted) {
  const SourceFile file("", text);
  Diagnostics ignored;
  const auto tokens = syntax::parse_tokens(file, ignored);
  const auto meaning = [](const syntax::Token& token) { return std::tuple(token.text, token.role, token.starts_item); };
  return tokens && std::ranges::equal(*tokens, wanted, {}, meaning, meaning);
}

}  // namespace

std::optional<std::string> format_source(const std::string& path, const std::string& text, Sources& sources,
                                         Diagnostics& diagnostics) {
  const SourceFile& file = sources.add(path, text);
  const auto tokens = syntax::parse_tokens(file, diagnostics);
  if (!tokens) return std::nullopt;

  const std::string_view ending = first_line_ending(text);
  std::string formatted(text.starts_with(kByteOrderMark) ? kByteOrderMark : "");
  for (const char letter : layout::lay_out(layout::Pieces(file.text(), *tokens))) {
    formatted += letter == '\n' ? ending : std::string_view(&letter, 1);
  }
  if (formatted.size() > limits::kSourceBytes) {
    diagnostics.error({.file = &file}, fmt::format("once formatted, this file would have {} bytes; the limit is {}",
                                                   formatted.size(), limits::kSourceBytes));
    return std::nullopt;
  }
  if (!parses_alike(formatted, *tokens)) bug("formatting {} would change its meaning, so it is left as it was", path);
  return formatted;
}

}  // namespace spate::dsl
