#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "console.hpp"
#include "options.hpp"
#include "spate/compiler/codegen/cpp_text.hpp"

namespace spate::cli {
namespace {

Output parse_target(const std::string& name) {
  if (const std::optional<Output> output = output_named(name)) return *output;
  misuse("there is no target {:?}; the targets are spirv, wgsl, cuda, msl, hlsl and glsl", name);
}

uint32_t parse_spirv_minor_version(const std::string& text) {
  for (uint32_t minor = 0; minor <= 6; ++minor) {
    if (text == fmt::format("1.{}", minor)) return minor;
  }
  misuse("--spirv-version must be one of 1.0 to 1.6, not {:?}", text);
}

void allow_features(std::optional<AllowedFeatures>& features, const std::string& list) {
  if (!features) {
    features.emplace();
    for (const FeatureSwitch& feature : kFeatureSwitches) (*features).*feature.allowed = false;
  }
  if (list == "none") return;
  for (const std::string& name : split_at_commas(list)) {
    const auto feature = std::ranges::find(kFeatureSwitches, name, &FeatureSwitch::name);
    if (feature == kFeatureSwitches.end()) {
      misuse("there is no feature {:?}; --features takes `none`, or some of {}", name,
             fmt::join(std::views::transform(kFeatureSwitches, &FeatureSwitch::name), ","));
    }
    (*features).*feature->allowed = true;
  }
}

uint32_t parse_push_constant_bytes(std::string_view text) {
  uint32_t bytes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bytes);
  if (error == std::errc{} && end == text.end() && bytes % 4 == 0) return bytes;
  misuse("--push-constant-bytes must be 0 or a multiple of 4, not {:?}", text);
}

std::vector<std::string> parse_aliases(const std::string& list) {
  std::vector<std::string> names = split_at_commas(list);
  if (std::set<std::string>(std::from_range, names).size() < 2 || std::ranges::contains(names, "")) {
    misuse("--alias takes two or more buffers, as in x,y, not {:?}", list);
  }
  return names;
}

MatrixUnits parse_matrix_units(const std::string& name) {
  for (const MatrixUnits units : {MatrixUnits::None, MatrixUnits::Mma, MatrixUnits::Wgmma}) {
    if (name == name_of(units)) return units;
  }
  misuse("there are no matrix units {:?} to write CUDA for; the choices are none, mma and wgmma", name);
}

void add_host_options(CLI::App& app, driver::HostOptions& host) {
  const std::vector<CLI::Option*> options{
      add_value(app, {"--spirv-version", "1.X", "Write SPIR-V of this version, from 1.0 to 1.6"},
                [&](const std::string& text) { host.spirv_minor_version = parse_spirv_minor_version(text); }),
      add_value(app, {"--features", "LIST", "All that shaders may use of a device, or `none`; the rest is emulated"},
                [&](const std::string& list) { allow_features(host.features, list); })
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll),
      app.add_flag("--descriptor-bindings", host.descriptor_bindings,
                   "Write SPIR-V that binds its buffers rather than taking their addresses"),
      add_value(app, {"--push-constant-bytes", "N", "Arguments past these go in a uniform buffer; 128 by default"},
                [&](const std::string& text) { host.push_constant_bytes = parse_push_constant_bytes(text); }),
      app.add_flag("--browser", host.browser, "Write WGSL for browsers rather than for wgpu"),
      add_value(app, {"--alias", "A,B", "These buffers may overlap, though the kernel writes one"},
                [&](const std::string& list) { host.aliases.push_back(parse_aliases(list)); })
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll),
      app.add_flag("--plain-interface", host.plain_interface,
                   "No hidden parameters; slots and offsets follow from the declarations"),
      add_value(app, {"--matrix-units", "UNITS", "Write CUDA for mma (sm_80 and later) or for wgmma (sm_90a)"},
                [&](const std::string& name) { host.cuda_matrix_units = parse_matrix_units(name); })
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll),
  };
  for (CLI::Option* option : options) option->group("For other hosts (these don't change a package)");
}

}  // namespace

void add_check_options(CLI::App& app, CheckCommand& command) {
  driver::Options& options = command.options;
  app.add_option("SOURCE", command.sources, "A .splash, .slang, .spv or .cu file, or a folder of them")
      ->required()
      ->type_name("");
  add_values(app, {"--target", "LIST", "Any of spirv,wgsl,cuda,msl,hlsl,glsl; the first three by default"},
             [&](const std::string& list) {
               for (const std::string& name : split_at_commas(list)) options.host.outputs.push_back(parse_target(name));
             });
  add_source_options(app, options);
  add_values(app, {"--kernel", "NAME", "Only the kernels with this id or kernel_name"},
             [&](const std::string& name) { options.kernels.push_back(name); });
  add_host_options(app, options.host);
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

}  // namespace spate::cli
