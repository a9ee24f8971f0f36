#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spate/compiler/base/source.hpp"

namespace spate::hub::jinja {

struct Lexeme {
  enum class Kind : uint8_t { Text, OpenOutput, OpenStatement, Close, Name, Symbol, String, Integer, Float, End };

  Kind kind = Kind::End;
  std::string text;  ///< A string's is unescaped.
  Span span;
};

/// Drops comments, and the white space that `-`, trim_blocks and lstrip_blocks remove. The last lexeme is End.
/// Lines must end in "\n" alone. Throws a TemplateError.
std::vector<Lexeme> lex(const SourceFile& file);

}  // namespace spate::hub::jinja
