#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spate::codegen {

/// A C++ string literal that holds exactly these bytes, in ASCII.
std::string cpp_literal(std::string_view bytes);

/// Whether it is names joined by `::`, none of which C++ reserves.
bool is_cpp_namespace(std::string_view text);

/// Distinct C++ identifiers for the names of one scope. A name that is valid and free stays as it is; a keyword gains
/// an underscore; a clash gains a number. Each identifier also claims itself plus `companion_suffix`.
std::vector<std::string> cpp_identifiers(std::span<const std::string> names, std::set<std::string> taken = {},
                                         const std::string& companion_suffix = "");

/// Whether some header may define it as a macro, beyond those few that `cpp_identifiers` avoids.
bool may_be_macro(std::string_view identifier);

}  // namespace spate::codegen
