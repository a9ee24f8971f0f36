#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "spate/tools/driver/compile.hpp"

namespace spate::cli {

enum class Exit : uint8_t { Done = 0, Fault = 1, Usage = 2 };

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Assignments = std::vector<std::pair<std::string, std::string>>;

struct CheckCommand {
  std::vector<std::string> sources;
  driver::Options options;
};

/// An empty path asks for no such file.
struct CompileCommand : CheckCommand {
  std::string folder = ".";
  bool kernel_files = true;
  std::string package;
  std::string header;
  std::string embedding;
  std::string depfile;
  std::string name_space = "kernels";
};

/// An empty filter matches anything.
struct ListCommand {
  std::vector<std::string> inputs;
  driver::Options options;
  std::string domain;
  std::string dtype;
  std::optional<Status> status;
  bool json = false;
};

/// Names one kernel, and gives its arguments.
struct LaunchCommand {
  std::string input;
  std::string kernel;
  driver::Options options;
  std::optional<std::string> backend;
  std::optional<uint32_t> subgroup_size;
  std::optional<Groups> groups;
  Assignments arguments;
};

struct RunCommand : LaunchCommand {
  std::vector<std::string> prints;
  Assignments saves;
  bool compare = false;  ///< Then `backend` is the one that the others are compared with.
  std::optional<double> tolerance;
};

struct BenchCommand : LaunchCommand {
  std::optional<double> flops;
  std::optional<double> bytes;
  double seconds = 0.2;
  bool warm = false;
  std::string trace;
};

/// With no input, it tunes the built-in library.
struct TuneCommand : LaunchCommand {
  std::string domain;
  std::string dtype;
  std::optional<double> tolerance;
  double seconds = 0.05;
  bool warm = false;
  bool experimental = false;
};

struct DevicesCommand {};

/// With no path, or `-`, it formats standard input.
struct FormatCommand {
  std::vector<std::string> paths;
  bool check = false;
};

struct ServeCommand {
  driver::Options options;
};

/// --help and --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<PrintCommand, CheckCommand, CompileCommand, ListCommand, RunCommand, BenchCommand,
                             TuneCommand, DevicesCommand, FormatCommand, ServeCommand>;

/// Throws a UsageError.
Command parse_command_line(int count, const char* const* words);

// Each throws an Error or a UsageError for a fault that it hasn't reported itself.
Exit execute(const PrintCommand& command);
Exit execute(const CheckCommand& command);
Exit execute(const CompileCommand& command);
Exit execute(const ListCommand& command);
Exit execute(const RunCommand& command);
Exit execute(const BenchCommand& command);
Exit execute(const TuneCommand& command);
Exit execute(const DevicesCommand& command);
Exit execute(const FormatCommand& command);
Exit execute(const ServeCommand& command);

}  // namespace spate::cli
