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

  const size_t first_end = file.text().find('\n');
  const bool is_crlf = first_end != std::string::npos && file.text().substr(0, first_end).ends_with('\r');
  std::string formatted(text.starts_with(kByteOrderMark) ? kByteOrderMark : "");
  for (const char letter : layout::lay_out(layout::Pieces(file.text(), *tokens))) {
    if (letter == '\n' && is_crlf) formatted += '\r';
    formatted += letter;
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
