#include "spate/compiler/base/source.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate {

SourceFile::SourceFile(std::string path, std::string text)
    : path_(std::move(path)), text_(std::move(text)), line_starts_{0} {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
  for (size_t at = 0; at < text_.size(); ++at) {
    // A lone carriage return ends a line too, so that every reader of the text counts lines alike.
    if (text_[at] == '\r' && text_[at + 1] != '\n') text_[at] = '\n';
    if (text_[at] == '\n') line_starts_.push_back(at + 1);
  }
}

std::string_view SourceFile::line(uint32_t number) const {
  if (number == 0 || number > line_starts_.size()) return {};
  const size_t end = number < line_starts_.size() ? line_starts_[number] - 1 : text_.size();
  std::string_view rest = std::string_view(text_).substr(0, end).substr(line_starts_[number - 1]);
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  return rest;
}

std::string to_string(const Span& span) {
  if (span.file == nullptr) return "<unknown>";
  if (span.line == 0) return span.file->path();
  const uint32_t column = std::max(span.column, 1U);
  const std::string_view before = span.file->line(span.line).substr(0, column - 1);
  return fmt::format("{}:{}:{}", span.file->path(), span.line, column - (before.size() - count_characters(before)));
}

const SourceFile& Sources::add(std::string path, std::string text) {
  return files_.emplace_back(std::move(path), std::move(text));
}

const SourceFile& Sources::load(const std::string& path) {
  const auto known = std::ranges::find(loaded_, path, &SourceFile::path);
  if (known != loaded_.end()) return **known;
  return *loaded_.emplace_back(&add(path, read_file(path)));
}

std::vector<std::string> Sources::loaded_paths() const {
  std::vector<std::string> paths;
  paths.reserve(loaded_.size());
  for (const SourceFile* file : loaded_) paths.push_back(file->path());
  return paths;
}

}  // namespace spate
