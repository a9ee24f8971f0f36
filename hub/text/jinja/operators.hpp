#pragma once

#include <string_view>

#include "spate/hub/text/jinja/value.hpp"

// The operators of the language, with Python's meaning. Each throws an Error for operands that Python refuses.
namespace spate::hub::jinja {

/// `+ - * / // % ** ~`. Integers have 64 bits, and overflow is an error.
Value calculate(std::string_view op, const Value& left, const Value& right);
/// `== != < <= > >=`, `in` and `not in`.
bool compare(std::string_view op, const Value& left, const Value& right);
bool is_less(const Value& left, const Value& right);

/// `value[key]` and `value.key`. What isn't there is undefined.
Value item_of(const Value& value, const Value& key);
/// A bound that is left out is None.
Value slice_of(const Value& value, const Value& start, const Value& stop, const Value& step);

/// What a loop visits: a list's items, a dict's keys, or a string's characters.
List items_of(const Value& value);
size_t length_of(const Value& value);

}  // namespace spate::hub::jinja
