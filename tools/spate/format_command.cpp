#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iostream>
#include <set>
#include <sstream>

#include <unistd.h>

#include "commands.hpp"
#include "console.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/dsl/format/format.hpp"
#include "spate/tools/driver/find_sources.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

/// None when it has reported a syntax error.
std::optional<std::string> formatted_text(const std::string& path, const std::string& text) {
  Sources sources;
  Diagnostics diagnostics;
  std::optional<std::string> formatted = dsl::format_source(path, text, sources, diagnostics);
  if (!formatted) print_message(diagnostics.render());
  return formatted;
}

bool format_standard_input(bool check) {
  const std::string name = "<stdin>";
  std::ostringstream input;
  input << std::cin.rdbuf();
  if (std::ferror(stdin) != 0) fail("cannot read standard input: {}", std::generic_category().message(errno));
  const std::optional<std::string> formatted = formatted_text(name, input.str());
  if (!formatted) return false;
  const bool is_refused = check && *formatted != input.view();
  if (is_refused) print_result(name + '\n');
  if (!check) print_result(*formatted);
  return !is_refused;
}

bool format_file(const std::string& path, bool check) {
  const std::string text = read_file(path);
  const std::optional<std::string> formatted = formatted_text(path, text);
  if (!formatted) return false;
  if (*formatted == text) return true;
  if (check) {
    print_result(path + '\n');
    return false;
  }
  // Renaming a draft would replace even a read-only file.
  if (access(path.c_str(), W_OK) != 0) fail("cannot write {}: {}", path, std::generic_category().message(errno));
  StagedFiles files({});
  files.add(path, *formatted);
  files.commit();
  return true;
}

std::vector<std::string> splash_files_at(const std::string& path) {
  Diagnostics diagnostics;
  std::vector<std::string> files = driver::find_sources({path}, diagnostics).files;
  std::erase_if(files, [](const std::string& file) {
    try {
      return driver::language_of(file) != driver::Language::Splash;
    } catch (const Error&) {
      return true;
    }
  });
  const bool is_folder = std::filesystem::is_directory(path);
  if (diagnostics.has_errors()) fail("{}", diagnostics.all().front().message);
  if (files.empty() && is_folder) fail("the folder {} holds no .splash file", path);
  if (files.empty()) fail("{} is not a Splash file: its name must end in .splash", path);
  return files;
}

}  // namespace

Exit execute(const FormatCommand& command) {
  if (command.paths.empty() || command.paths == std::vector<std::string>{"-"}) {
    return format_standard_input(command.check) ? Exit::Done : Exit::Fault;
  }
  if (std::ranges::contains(command.paths, "-")) throw UsageError("`-` is standard input, and goes with no other path");

  bool sound = true;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      print_message(fmt::format("error: {}\n", error.what()));
      sound = false;
    }
  };
  std::vector<std::string> files;
  for (const std::string& path : command.paths) attempt([&] { files.append_range(splash_files_at(path)); });
  std::set<std::filesystem::path> seen;
  for (const std::string& file : files) {
    attempt([&] {
      if (seen.insert(std::filesystem::weakly_canonical(file)).second) sound &= format_file(file, command.check);
    });
  }
  return sound ? Exit::Done : Exit::Fault;
}

}  // namespace spate::cli
