#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace spate {

class SourceFile {
 public:
  /// Drops a byte-order mark.
  SourceFile(std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  /// A line, counted from 1, without its ending. Empty past the end.
  std::string_view line(uint32_t number) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<size_t> line_starts_;
};

/// A piece of one line. Lines and columns count from 1; columns and lengths count bytes.
struct Span {
  const SourceFile* file = nullptr;  ///< None when the place is unknown.
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t length = 0;

  bool operator==(const Span&) const = default;
};

/// "file:line:column", with the column in characters.
std::string to_string(const Span& span);

/// Owns the files that spans point to.
class Sources {
 public:
  const SourceFile& add(std::string path, std::string text);
  /// Reads a file once, however often it is asked for. Throws an Error when it can't.
  const SourceFile& load(const std::string& path);
  /// The files that `load` has read, in order: what a build depends on.
  std::vector<std::string> loaded_paths() const;

 private:
  std::deque<SourceFile> files_;
  std::vector<const SourceFile*> loaded_;
};

}  // namespace spate
