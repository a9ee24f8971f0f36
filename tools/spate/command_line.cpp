#include <charconv>
#include <cmath>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "options.hpp"

namespace spate::cli {
namespace {

uint32_t parse_subgroup_size(const std::string& text) {
  for (uint32_t size = 4; size <= 128; size *= 2) {
    if (text == std::to_string(size)) return size;
  }
  misuse("--subgroup-size must be a power of two from 4 to 128, not {:?}", text);
}

double parse_positive(std::string_view option, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number > 0 && std::isfinite(number)) return number;
  misuse("{} must be a positive number, not {:?}", option, text);
}

void add_list_options(CLI::App& app, ListCommand& command) {
  app.add_option("SOURCE|PACKAGE", command.inputs, "Sources, folders of them, or .spate files")
      ->required()
      ->type_name("");
  add_value(app, {"--domain", "D", "Only this domain"}, command.domain);
  add_value(app, {"--dtype", "T", "Only this dtype"}, command.dtype);
  add_value(app, {"--status", "S", "Only this status"}, [&](const std::string& name) {
    command.status = status_named(name);
    if (!command.status) misuse("--status must be stable, experimental or deprecated, not {:?}", name);
  });
  app.add_flag("--json", command.json, "Print an array with an object for each kernel");
  add_source_options(app, command.options);
}

void add_launch_options(CLI::App& app, LaunchCommand& command) {
  add_value(app, {"SOURCE|PACKAGE", "FILE", "A source, a folder of them, or a .spate file"}, command.input)->required();
  add_value(app, {"KERNEL", "NAME", "An id, or a kernel_name that only one kernel has"}, command.kernel)->required();
  app.add_option_function<std::vector<std::string>>(
         "ARGUMENT",
         [&](const std::vector<std::string>& texts) {
           for (const std::string& text : texts) command.arguments.push_back(parse_assignment("an argument", text));
         },
         "For a uniform, a number or [1,2,3]. For a buffer, FILE.npy, [1,2,3], zeros:N, random:N, none or @other")
      ->type_name("NAME=VALUE");
  add_value(app, {"--backend", "NAME", "One that `spate devices` lists; the best one present by default"},
            [&](const std::string& name) { command.backend = name; });
  add_value(app, {"--groups", "X[,Y[,Z]]", "How many workgroups; by default the declared grid, or else 1"},
            [&](const std::string& text) { command.groups = parse_sizes("--groups", text); });
  add_source_options(app, command.options);
}

CLI::Option* add_tolerance(CLI::App& app, const char* help, std::optional<double>& tolerance) {
  return add_value(app, {"--tolerance", "X", help},
                   [&](const std::string& text) { tolerance = text == "0" ? 0 : parse_positive("--tolerance", text); });
}

void add_run_options(CLI::App& app, RunCommand& command) {
  add_launch_options(app, command);
  add_value(app, {"--subgroup-size", "N", "For the cpu back end, which it implies; 32 by default"},
            [&](const std::string& text) { command.subgroup_size = parse_subgroup_size(text); });
  add_values(app, {"--print", "NAME", "Print a buffer afterwards"},
             [&](const std::string& name) { command.prints.push_back(name); });
  add_values(app, {"--save", "NAME=FILE.npy", "Save a buffer afterwards"}, [&](const std::string& text) {
    command.saves.push_back(parse_assignment("--save", text));
    if (command.saves.back().second.empty()) misuse("--save {} names no file", text);
  });
  CLI::Option* compare = app.add_flag("--compare", command.compare,
                                      "Run on every back end, and show where they differ from cpu, or from --backend");
  add_tolerance(app, "How far compared floats may differ, relative to their size", command.tolerance)->needs(compare);
}

void add_timing_options(CLI::App& app, double& seconds, bool& warm) {
  add_value(app, {"--seconds", "S", "About how long one timing takes"}, [&](const std::string& text) {
    seconds = parse_positive("--seconds", text);
  })->default_str(fmt::format("{}", seconds));
  app.add_flag("--warm", warm, "Leave the inputs in the device's caches between runs");
}

void add_tune_options(CLI::App& app, TuneCommand& command) {
  add_launch_options(app, command);
  add_value(app, {"--domain", "D", "When several have that kernel_name"}, command.domain);
  add_value(app, {"--dtype", "T", "When it comes in several"}, command.dtype);
  add_tolerance(app, "How far floats may be from the default's, relative to their size", command.tolerance);
  app.add_flag("--experimental", command.experimental, "Try experimental kernels too");
  add_timing_options(app, command.seconds, command.warm);
  CLI::Option* input = app.get_option("SOURCE|PACKAGE")->required(false);
  app.get_option("KERNEL")->required(false)->description("A kernel_name");
  app.get_option("--groups")->description("How many workgroups; by default the declared grid");
  for (const char* name : {"--groups", "-I", "-D", "--attribute", "--domain", "--tolerance", "--experimental"}) {
    app.get_option(name)->needs(input);
  }
}

void add_bench_options(CLI::App& app, BenchCommand& command) {
  add_launch_options(app, command);
  add_value(app, {"--flops", "N", "The floating-point operations of one launch"},
            [&](const std::string& text) { command.flops = parse_positive("--flops", text); });
  add_value(app, {"--bytes", "N", "The bytes that it must move; by default, all of its buffers"},
            [&](const std::string& text) { command.bytes = parse_positive("--bytes", text); });
  add_timing_options(app, command.seconds, command.warm);
  add_value(app, {"--trace", "FILE.json", "Write a profile that Perfetto opens"}, command.trace);
}

void add_format_options(CLI::App& app, FormatCommand& command) {
  app.add_option("PATH", command.paths, "Files or folders to rewrite; with none, or `-`, it filters standard input")
      ->type_name("");
  app.add_flag("--check", command.check, "Write nothing; list the files that would change, and exit with 1 if any");
}

}  // namespace

Command parse_command_line(int count, const char* const* words) {
  CLI::App app("Compiles GPU kernels to SPIR-V, WGSL and CUDA, and runs them.", "spate");
  app.set_version_flag("--version", "spate " SPATE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 done, 1 the input or the kernel is at fault, 2 wrong usage.");

  std::optional<Command> chosen;
  const auto add_command = [&](const char* name, const char* help, auto& command) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&] { chosen = std::move(command); });
  };
  CompileCommand compile;
  CheckCommand check;
  ListCommand list;
  RunCommand run;
  BenchCommand bench;
  TuneCommand tune;
  DevicesCommand devices;
  FormatCommand format;
  ServeCommand serve;
  add_compile_options(add_command("compile", "Write each kernel's code for each target", compile), compile);
  add_check_options(add_command("check", "Report all that `compile` would, and write nothing", check), check);
  add_list_options(add_command("list", "Show the kernels of sources or packages", list), list);
  add_run_options(add_command("run", "Launch one kernel", run), run);
  add_bench_options(add_command("bench", "Time one kernel, beside the device's ceilings", bench), bench);
  add_tune_options(
      add_command("tune", "Store the fastest kernels of an operation, or with no source of the library", tune), tune);
  add_command("devices", "Show each back end's device", devices);
  add_format_options(add_command("fmt", "Lay out Splash sources in the standard style", format), format);
  CLI::App& server = add_command("lsp", "Serve an editor's Splash files, on standard input and output", serve);
  server.add_flag("--stdio", "Changes nothing; some editors pass it");
  add_source_options(server, serve.options);
  server.remove_option(server.get_option("--workgroup-size"));

  try {
    app.parse(count, words);
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{fmt::format("{}\n", version.what())};
  } catch (const CLI::Success&) {
    return PrintCommand{app.help()};
  } catch (const CLI::Error& error) {
    misuse("{}", error.what());
  }
  if (!chosen) misuse("name a command: compile, check, list, run, bench, tune, devices, fmt or lsp");
  return std::move(*chosen);
}

}  // namespace spate::cli
