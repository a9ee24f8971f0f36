#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "spate/compiler/codegen/cpp_text.hpp"

namespace spate::cli {
namespace {

template <typename... Args>
[[noreturn]] void misuse(fmt::format_string<Args...> text, Args&&... args) {
  throw UsageError(fmt::format(text, std::forward<Args>(args)...));
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, ',')) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::pair<std::string, std::string> parse_assignment(std::string_view subject, const std::string& text) {
  const size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos) misuse("{} must be NAME=VALUE, not {:?}", subject, text);
  return {text.substr(0, sign), text.substr(sign + 1)};
}

std::pair<std::string, std::string> parse_attribute(const std::string& text) {
  auto attribute = parse_assignment("--attribute", text);
  try {
    Attributes().set(attribute.first, attribute.second);
  } catch (const Error& error) {
    misuse("--attribute: {}", error.what());
  }
  return attribute;
}

Target parse_target(const std::string& name) {
  if (const std::optional<Target> target = target_named(name)) return *target;
  if (name == "msl" || name == "hlsl" || name == "glsl") {
    misuse("the target {} is not available in this version; the targets are spirv, wgsl and cuda", name);
  }
  misuse("there is no target {:?}; the targets are spirv, wgsl and cuda", name);
}

MatrixUnits parse_matrix_units(const std::string& name) {
  for (const MatrixUnits units : {MatrixUnits::None, MatrixUnits::Mma, MatrixUnits::Wgmma}) {
    if (name == name_of(units)) return units;
  }
  misuse("there are no matrix units {:?} to write CUDA for; the choices are none, mma and wgmma", name);
}

uint32_t parse_subgroup_size(const std::string& text) {
  for (uint32_t size = 4; size <= 128; size *= 2) {
    if (text == std::to_string(size)) return size;
  }
  misuse("--subgroup-size must be a power of two from 4 to 128, not {:?}", text);
}

Groups parse_groups(const std::string& text) {
  const std::vector<std::string> sizes = split_at_commas(text);
  Groups groups{1, 1, 1};
  bool sound = !sizes.empty() && sizes.size() <= groups.size();
  for (size_t axis = 0; sound && axis < sizes.size(); ++axis) {
    const std::string_view size = sizes[axis];
    const auto [end, error] = std::from_chars(size.begin(), size.end(), groups[axis]);
    sound = error == std::errc{} && end == size.end();
  }
  if (!sound) misuse("--groups must be X[,Y[,Z]], each a whole number from 0 to {}, not {:?}", UINT32_MAX, text);
  return groups;
}

double parse_positive(std::string_view option, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number > 0 && std::isfinite(number)) return number;
  misuse("{} must be a positive number, not {:?}", option, text);
}

struct OptionText {
  const char* names;
  const char* value;
  const char* help;
};

/// An option with one value.
CLI::Option* add_value(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take) {
  const auto take_all = [take, text](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (value.empty()) misuse("{} needs {}, not an empty text", text.names, text.value);
      take(value);
    }
    return true;
  };
  return app.add_option(text.names, take_all, text.help)->type_name(text.value);
}

CLI::Option* add_value(CLI::App& app, const OptionText& text, std::string& place) {
  return add_value(app, text, [&place](const std::string& value) { place = value; });
}

/// One that may be given many times.
void add_values(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take) {
  add_value(app, text, take)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_source_options(CLI::App& app, driver::Options& options) {
  add_values(app, {"-I", "DIR", "Look for imports here too"},
             [&](const std::string& folder) { options.include_folders.push_back(folder); });
  add_values(app, {"-D", "NAME=VALUE", "Set a top-level constant in Splash, or a macro in Slang"},
             [&](const std::string& text) { options.defines.push_back(parse_assignment("-D", text)); });
  add_values(app, {"--attribute", "NAME=VALUE", "Set an attribute of every kernel, over the source's"},
             [&](const std::string& text) { options.attributes.push_back(parse_attribute(text)); });
}

void add_check_options(CLI::App& app, CheckCommand& command) {
  driver::Options& options = command.options;
  app.add_option("SOURCE", command.sources, "A .splash, .slang or .spv file, or a folder of them")
      ->required()
      ->type_name("");
  add_values(app, {"--target", "LIST", "Any of spirv,wgsl,cuda; all by default"},
             [&options, first = true](const std::string& list) mutable {
               if (std::exchange(first, false)) options.targets.clear();
               for (const std::string& name : split_at_commas(list)) options.targets.push_back(parse_target(name));
             });
  add_source_options(app, options);
  add_values(app, {"--kernel", "NAME", "Only the kernels with this id or kernel_name"},
             [&](const std::string& name) { options.kernels.push_back(name); });
  app.add_flag("--browser", options.browser, "Write WGSL for browsers rather than for wgpu");
  app.add_flag("--descriptor-bindings", options.descriptor_bindings,
               "Write SPIR-V that binds its buffers rather than taking their addresses");
  add_values(app, {"--matrix-units", "UNITS", "Write CUDA for mma (sm_80 and later) or for wgmma (sm_90a)"},
             [&](const std::string& name) { options.cuda_matrix_units = parse_matrix_units(name); });
  app.add_flag_callback(
      "--dump-ir", [&] { options.dump_ir = print_result; }, "Print the IR after the front end and after each pass");
}

void add_compile_options(CLI::App& app, CompileCommand& command) {
  CLI::Option* folder =
      add_value(app, {"-o", "DIR", "The folder for each kernel's files; the current one by default"}, command.folder);
  add_check_options(app, command);
  app.add_flag_callback(
         "--no-kernel-files", [&] { command.kernel_files = false; }, "Write only the files that options name")
      ->excludes(folder);
  add_value(app, {"--package", "FILE.spate", "Write a package of the kernels"}, command.package);
  add_value(app, {"--header", "FILE.hpp", "Write a typed C++ launcher for each operation"}, command.header);
  add_value(app, {"--embed", "FILE.cpp", "Write C++ that holds the package"}, command.embedding);
  add_value(app, {"--namespace", "NAME", "The namespace of that C++; `kernels` by default"},
            [&](const std::string& name) {
              if (!codegen::is_cpp_namespace(name)) misuse("--namespace {:?} can't name a C++ namespace", name);
              command.name_space = name;
            });
  add_value(app, {"--depfile", "FILE", "Write what the outputs depend on, for Make or Ninja"}, command.depfile);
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
            [&](const std::string& text) { command.groups = parse_groups(text); });
  add_source_options(app, command.options);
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
  add_value(
      app, {"--tolerance", "X", "How far floats may be from the default's, relative to their size"},
      [&](const std::string& text) { command.tolerance = text == "0" ? 0 : parse_positive("--tolerance", text); });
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
  add_compile_options(add_command("compile", "Write each kernel's code for each target", compile), compile);
  add_check_options(add_command("check", "Report all that `compile` would, and write nothing", check), check);
  add_list_options(add_command("list", "Show the kernels of sources or packages", list), list);
  add_run_options(add_command("run", "Launch one kernel", run), run);
  add_bench_options(add_command("bench", "Time one kernel, beside the device's ceilings", bench), bench);
  add_tune_options(
      add_command("tune", "Store the fastest kernels of an operation, or with no source of the library", tune), tune);
  add_command("devices", "Show each back end's device", devices);

  try {
    app.parse(count, words);
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{fmt::format("{}\n", version.what())};
  } catch (const CLI::Success&) {
    return PrintCommand{app.help()};
  } catch (const CLI::Error& error) {
    misuse("{}", error.what());
  }
  if (!chosen) misuse("name a command: compile, check, list, run, bench, tune or devices");
  return std::move(*chosen);
}

}  // namespace spate::cli
