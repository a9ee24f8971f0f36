#include "spate/dsl/syntax/tree.hpp"

#include <algorithm>

#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl::syntax {

Span join(const Span& first, const Span& last) {
  Span whole = first;
  if (first.line == last.line) whole.length = std::max(first.length, last.column + last.length - first.column);
  return whole;
}

std::string_view text_of(const Span& span) {
  if (span.file == nullptr || span.column == 0) return {};
  const std::string_view line = span.file->line(span.line);
  return line.substr(std::min<size_t>(span.column - 1, line.size()),
                     std::min<size_t>(span.length, limits::kTokenBytes));
}

}  // namespace spate::dsl::syntax
