#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace spate::slang_frontend {

/// The names that a source gives to specialisation constants, and to the generic parameters of functions that could be
/// entry points. `-D` sets those, and so must not make macros of them, which would spoil their declarations.
std::set<std::string> settable_names(std::string_view text);

/// The type of each `extern static const` of a source, by name. `-D` sets those too.
std::map<std::string, std::string> link_time_constants(std::string_view text);

/// The text of each generic parameter's default, by name; empty if it has none. `text` starts at a function's name.
std::map<std::string, std::string> generic_defaults(std::string_view text);

}  // namespace spate::slang_frontend
