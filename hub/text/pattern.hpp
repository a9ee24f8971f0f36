#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spate::hub {

struct ByteRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
};

/// What a tokenizer looks for in UTF-8 text: a string, or a regular expression.
class Pattern {
 public:
  static Pattern literal(std::string text);
  /// In Oniguruma's dialect, as `tokenizers` has it. Throws an Error when it doesn't compile.
  static Pattern regex(std::string_view expression);

  /// From left to right, without overlaps. The text must be valid UTF-8.
  std::vector<ByteRange> find_all(std::string_view text) const;

 private:
  struct Compiled;

  std::string literal_;
  std::shared_ptr<const Compiled> compiled_;
};

/// Like `text.find`, in linear time.
size_t find_text(std::string_view text, std::string_view wanted, size_t from = 0);

}  // namespace spate::hub
