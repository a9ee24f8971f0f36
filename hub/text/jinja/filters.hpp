#pragma once

#include <string_view>

#include "spate/hub/text/jinja/value.hpp"

// Jinja's filters and tests, and Python's methods. Each throws an Error for a name that isn't supported.
namespace spate::hub::jinja {

/// `value | name(arguments)`.
Value apply_filter(std::string_view name, const Value& value, const Arguments& arguments);
/// `value is name(arguments)`.
bool apply_test(std::string_view name, const Value& value, const Arguments& arguments);
/// `value.name(arguments)`.
Value call_method(std::string_view name, const Value& value, const Arguments& arguments);

/// The functions that every template can call, except `namespace`.
Dict global_functions();
/// Python's `dict(arguments)`.
Dict make_dict(const Arguments& arguments);

}  // namespace spate::hub::jinja
