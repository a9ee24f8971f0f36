#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {

using Command = std::vector<std::string>;

/// How these tests were built.
struct ThisBuild {
  std::filesystem::path folder;
  std::filesystem::path cmake;
  std::filesystem::path cpack;
  std::string generator;
  std::filesystem::path make;
  std::filesystem::path compiler;
  std::string flags;
  Command type_options;  ///< For cmake: the build type, and its flags.
  std::filesystem::path vulkan_headers;
  std::filesystem::path licences;
};
const ThisBuild& this_build();

/// Gives the standard output. Throws an Error, with all that the program said, unless it exits with 0.
std::string output_of(const Command& command, const std::vector<std::string>& variables = {});

/// This build, installed once and then moved.
const std::filesystem::path& installed();

/// The command, with no variable but the given ones.
Command alone(const Command& command, const std::vector<std::string>& variables = {});

/// What a user's shell has: the package and the build tools on the path, this compiler, and an empty home.
std::vector<std::string> user_variables(const std::filesystem::path& home, const std::filesystem::path& compiler);

/// A copy of examples/embedding, outside the checkout.
std::filesystem::path copy_example(const std::filesystem::path& from, const ScratchFolder& to);
inline constexpr std::string_view kExampleOutput = "-1.5\n-0.5\n1\n1.5\n";

}  // namespace spate::test
