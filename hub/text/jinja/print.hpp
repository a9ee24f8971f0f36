#pragma once

#include <optional>
#include <string>

#include "spate/hub/text/jinja/value.hpp"

namespace spate::hub::jinja {

/// Python's `str`. An undefined value is empty.
MarkedText to_text(const Value& value);

struct JsonStyle {
  std::optional<std::string> indent;
  std::string item_separator = ", ";
  std::string key_separator = ": ";
  bool ascii_only = false;
  bool sort_keys = false;
};

/// Python's `json.dumps`.
MarkedText to_json(const Value& value, const JsonStyle& style);

}  // namespace spate::hub::jinja
