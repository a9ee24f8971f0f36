#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace spate::hub {

/// Text that remembers which of its bytes someone typed, so that those are never taken for a control token.
class MarkedText {
 public:
  MarkedText() = default;
  explicit MarkedText(std::string text, bool typed = false)
      : text_(std::move(text)), marks_(text_.size(), mark(typed)) {}

  const std::string& text() const { return text_; }
  size_t size() const { return text_.size(); }
  bool any_typed(size_t begin, size_t count) const {
    return std::string_view(marks_).substr(begin, count).contains(mark(true));
  }

  void append(std::string_view text, bool typed = false) {
    text_.append(text);
    marks_.append(text.size(), mark(typed));
  }
  void append(const MarkedText& other, size_t begin = 0, size_t count = std::string::npos) {
    text_.append(other.text_, begin, count);
    marks_.append(other.marks_, begin, count);
  }
  MarkedText substr(size_t begin, size_t count = std::string::npos) const {
    MarkedText result;
    result.append(*this, begin, count);
    return result;
  }

 private:
  static char mark(bool typed) { return typed ? 1 : 0; }

  std::string text_;
  std::string marks_;  ///< One for each byte.
};

}  // namespace spate::hub
