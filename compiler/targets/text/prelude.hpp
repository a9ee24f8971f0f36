#pragma once

#include <functional>
#include <string>
#include <unordered_set>

namespace spate::targets::text {

/// The types and helper functions that a kernel's text turns out to use, each after those that it uses itself.
class Prelude {
 public:
  /// Adds what `write` gives, the first time that it sees the key.
  void define(const std::string& key, const std::function<std::string()>& write) {
    if (!defined_.insert(key).second) return;
    const std::string definition = write();
    text_.append(definition).append("\n\n");
  }

  const std::string& text() const { return text_; }

 private:
  std::unordered_set<std::string> defined_;
  std::string text_;
};

}  // namespace spate::targets::text
