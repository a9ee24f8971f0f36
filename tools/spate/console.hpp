#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spate::cli {

/// To standard output. Throws an Error when it can't be written.
void print_result(std::string_view text);

/// To standard error.
void print_message(std::string_view text);

/// Lines with their cells in columns.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace spate::cli
