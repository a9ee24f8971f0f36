#include "spate/compiler/frontends/slang/messages.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>
#include <string>

#include "spate/compiler/frontends/spirv/kernel.hpp"

namespace spate::slang_frontend {
namespace {

/// One line: code, kind, path, first line and column, last line and column, and message, with tabs between.
/// A `span` line elaborates the one before it.
struct Row {
  std::string_view code;
  std::string_view kind;
  std::string_view path;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string_view message;
};

/// A few of the lexer's errors come as "path(line): error 10001: message", whatever form was asked for.
std::optional<Row> parse_old_row(std::string_view text) {
  constexpr std::string_view kMiddle = "): error ";
  const size_t close = text.find(kMiddle);
  const size_t open = text.rfind('(', close);
  const size_t colon = close == std::string_view::npos ? close : text.find(": ", close + kMiddle.size());
  if (open == std::string_view::npos || colon == std::string_view::npos) return std::nullopt;
  Row row{.kind = "error", .path = text.substr(0, open), .message = text.substr(colon + 2)};
  std::from_chars(text.begin() + open + 1, text.begin() + close, row.line);
  return row;
}

std::optional<Row> parse_row(std::string_view text) {
  if (!text.contains('\t')) return parse_old_row(text);
  std::array<std::string_view, 7> fields;
  for (std::string_view& field : fields) {
    const size_t tab = text.find('\t');
    if (tab == std::string_view::npos) return std::nullopt;
    field = text.substr(0, tab);
    text.remove_prefix(tab + 1);
  }
  Row row{.code = fields[0], .kind = fields[1], .path = fields[2], .message = text};
  std::from_chars(fields[3].begin(), fields[3].end(), row.line);
  std::from_chars(fields[4].begin(), fields[4].end(), row.column);
  if (row.message.ends_with('.')) row.message.remove_suffix(1);
  return row;
}

/// What only says that an earlier error stopped the compilation, or concerns Vulkan's features and bindings, which
/// Spate works out again.
bool is_noise(const Row& row) {
  return row.code == "E41012" || row.code == "E31106" || row.code == "E31107" || row.message == "compilation ceased" ||
         row.message == "import failed due to compilation error";
}

}  // namespace

std::vector<Diagnostic> parse_messages(std::string_view text,
                                       const std::function<const SourceFile*(std::string_view path)>& find_file,
                                       Span fallback) {
  std::vector<Diagnostic> found;
  std::string* headline = nullptr;  // Waits for its fuller wording.
  bool skipping = true;
  for (const auto line : std::views::split(text, '\n')) {
    const std::optional<Row> row = parse_row(std::string_view(line));
    if (!row) continue;
    const SourceFile* file = row->line == 0 ? nullptr : find_file(row->path);
    const Span span = file != nullptr ? spirv_frontend::token_at(*file, row->line, row->column) : Span{};
    const std::string message(row->message);

    if (row->kind.ends_with("error") || row->kind == "warning") {
      skipping = is_noise(*row);
      if (skipping) continue;
      found.push_back({.severity = row->kind == "warning" ? Severity::Warning : Severity::Error,
                       .span = file != nullptr ? span : fallback,
                       .message = message});
      headline = &found.back().message;
    } else if (skipping) {
      continue;
    } else if (row->kind == "span" && headline != nullptr) {
      if (message.contains(*headline) || headline->starts_with(message.substr(0, message.find(' ')))) {
        if (message.size() > headline->size()) *headline = message;
      } else {
        *headline += ": " + message;
      }
      headline = nullptr;
    } else if (!message.empty()) {
      found.back().notes.push_back({.span = span, .message = message});
      headline = row->kind == "note" ? &found.back().notes.back().message : nullptr;
    }
  }
  return found;
}

}  // namespace spate::slang_frontend
