#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.hpp"

namespace spate::cli {

template <typename... Args>
[[noreturn]] void misuse(fmt::format_string<Args...> text, Args&&... args) {
  throw UsageError(fmt::format(text, std::forward<Args>(args)...));
}

std::vector<std::string> split_at_commas(std::string_view text);
std::pair<std::string, std::string> parse_assignment(std::string_view subject, const std::string& text);
/// X[,Y[,Z]]; what is left out is 1.
Groups parse_sizes(std::string_view option, const std::string& text);

struct OptionText {
  const char* names;
  const char* value;
  const char* help;
};

/// An option with one value.
CLI::Option* add_value(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take);
CLI::Option* add_value(CLI::App& app, const OptionText& text, std::string& place);
/// One that may be given many times.
void add_values(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take);

/// What every command that reads sources takes.
void add_source_options(CLI::App& app, driver::Options& options);
void add_check_options(CLI::App& app, CheckCommand& command);
void add_compile_options(CLI::App& app, CompileCommand& command);

}  // namespace spate::cli
