#pragma once

#include <string>
#include <vector>

#include "spate/compiler/base/source.hpp"

namespace spate::dsl::editor {

/// Completion is asked for in text that seldom parses. This puts a stand-in name at the cursor, and guesses at the
/// rest.
class Mender {
 public:
  Mender(const SourceFile& file, uint32_t line, uint32_t column);

  /// False in a comment, a string or a number.
  bool takes_name() const { return takes_name_; }
  bool follows_dot() const { return follows_dot_; }
  /// The part of the name that is before the cursor.
  const std::string& typed() const { return typed_; }
  /// Where the stand-in starts, in each attempt.
  uint32_t column() const { return column_; }
  /// Whole texts, the least changed first.
  std::vector<std::string> attempts() const;

 private:
  void find_closers(uint32_t line);

  std::string head_;  ///< Up to the end of the stand-in.
  std::string rest_;
  std::string typed_;
  uint32_t column_ = 1;
  bool takes_name_ = false;
  bool follows_dot_ = false;
  // What would close the brackets that are open at the cursor, the innermost first.
  std::string never_closed_;  ///< Those, within the innermost braces, that the rest leaves open.
  std::string of_line_;       ///< Those, and any that its own line opened.
  std::string all_;
};

}  // namespace spate::dsl::editor
