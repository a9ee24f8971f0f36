#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "spate/hub/text/jinja/value.hpp"

// Python's string methods, which keep track of what was typed.
namespace spate::hub::jinja {

enum class Side : uint8_t { Left, Right, Both };
enum class Case : uint8_t { Lower, Upper, Capitalized, Title };

/// Python's `isspace`.
bool is_space(char32_t code);
std::string_view stripped(std::string_view text, Side side, std::optional<std::string_view> characters = {});

MarkedText with_case(const MarkedText& text, Case wanted);
MarkedText joined(const List& items, const MarkedText& separator);
List lines_of(const MarkedText& text);

/// `text.name(arguments)`. Throws an Error for a method that isn't supported.
Value call_string_method(const MarkedText& text, std::string_view name, const Arguments& arguments);

}  // namespace spate::hub::jinja
