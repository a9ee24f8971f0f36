#include "spate/compiler/base/diagnostics.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/text.hpp"

namespace spate {
namespace {

constexpr size_t kMostDiagnostics = 100;
constexpr size_t kContextBytes = 100;  // Shown on each side of the caret in a very long line.

/// Widens tabs, and keeps control characters from reaching the terminal.
std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    if (letter == '\t') {
      shown += "    ";
    } else {
      shown += static_cast<unsigned char>(letter) < ' ' || letter == '\x7F' ? '?' : letter;
    }
  }
  return shown;
}

size_t character_start(std::string_view line, size_t at) {
  at = std::min(at, line.size());
  while (at > 0 && at < line.size() && (line[at] & 0xC0) == 0x80) --at;
  return at;
}

std::string excerpt(const Span& span) {
  const std::string_view line = span.file != nullptr ? span.file->line(span.line) : "";
  if (line.empty()) return "";
  const size_t at = character_start(line, std::max(span.column, 1U) - 1);
  const size_t begin = character_start(line, at - std::min(at, kContextBytes));
  const size_t end = character_start(line, at + kContextBytes);
  const std::string before = (begin > 0 ? "..." : "") + printable(line.substr(begin, at - begin));
  const std::string_view rest = line.substr(at, end - at);
  const size_t marked = std::max<size_t>(count_characters(printable(rest.substr(0, span.length))), 1);
  return fmt::format("{:5} | {}{}{}\n      | {}^{}\n", span.line, before, printable(rest),
                     end < line.size() ? "..." : "", std::string(count_characters(before), ' '),
                     std::string(marked - 1, '~'));
}

std::string entry(const Span& span, std::string_view label, std::string_view message) {
  const std::string place = span.file != nullptr ? to_string(span) + ": " : "";
  return fmt::format("{}{}: {}\n{}", printable(place), label, printable(message), excerpt(span));
}

}  // namespace

std::string render(const Diagnostic& diagnostic) {
  std::string text =
      entry(diagnostic.span, diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message);
  if (!diagnostic.help.empty()) text += fmt::format("      = help: {}\n", printable(diagnostic.help));
  for (const Note& note : diagnostic.notes) text += entry(note.span, "note", note.message);
  return text;
}

SourceError::SourceError(Diagnostic diagnostic)
    : Error(diagnostic.span.file != nullptr ? to_string(diagnostic.span) + ": " + diagnostic.message
                                            : diagnostic.message),
      diagnostic_(std::move(diagnostic)) {}

void Diagnostics::report(Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::Error) ++errors_reported_;
  const auto repeats = [&](const Diagnostic& known) {
    return known.span == diagnostic.span && known.message == diagnostic.message;
  };
  if (std::ranges::any_of(all_, repeats)) return;
  // Warnings take half of the room at most, so they never crowd out the errors.
  if (all_.size() >= kMostDiagnostics / (diagnostic.severity == Severity::Error ? 1 : 2)) {
    ++left_out_;
    return;
  }
  all_.push_back(std::move(diagnostic));
}

std::string Diagnostics::render() const {
  std::string text;
  for (const Diagnostic& diagnostic : all_) text += spate::render(diagnostic);
  if (left_out_ > 0) text += fmt::format("note: {} more are not shown\n", left_out_);
  return text;
}

}  // namespace spate
