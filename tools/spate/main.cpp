#include <new>

#include "commands.hpp"
#include "console.hpp"
#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/tools/spate/lsp/server.hpp"

namespace spate::cli {

Exit execute(const PrintCommand& command) {
  print_result(command.text);
  return Exit::Done;
}

Exit execute(const ServeCommand& command) {
  const driver::Options& given = command.options;
  const bool was_shut_down =
      lsp::serve({.include_folders = given.include_folders, .defines = given.defines, .attributes = given.attributes});
  return was_shut_down ? Exit::Done : Exit::Fault;
}

#ifndef SPATE_HAS_RUNTIME
constexpr std::string_view kNoRuntime = "needs the runtime, and this spate was built with SPATE_BUILD_RUNTIME=OFF";
Exit execute(const RunCommand& /*command*/) { fail("`run` {}", kNoRuntime); }
Exit execute(const BenchCommand& /*command*/) { fail("`bench` {}", kNoRuntime); }
Exit execute(const TuneCommand& /*command*/) { fail("`tune` {}", kNoRuntime); }
Exit execute(const DevicesCommand& /*command*/) { fail("`devices` {}", kNoRuntime); }
#endif

namespace {

Exit run(int count, const char* const* words) {
  try {
    return std::visit([](const auto& command) { return execute(command); }, parse_command_line(count, words));
  } catch (const UsageError& error) {
    print_message(fmt::format("error: {}\nSee `spate --help`.\n", error.what()));
    return Exit::Usage;
  } catch (const SourceError& error) {
    print_message(render(error.diagnostic()));
  } catch (const std::bad_alloc&) {
    print_message("error: out of memory\n");
  } catch (const std::exception& error) {
    print_message(fmt::format("error: {}\n", error.what()));
  }
  return Exit::Fault;
}

}  // namespace
}  // namespace spate::cli

int main(int count, char** words) { return static_cast<int>(spate::cli::run(count, words)); }
