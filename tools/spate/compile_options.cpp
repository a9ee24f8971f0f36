#include "console.hpp"
#include "options.hpp"
#include "spate/compiler/codegen/cpp_text.hpp"

namespace spate::cli {
namespace {

Output parse_target(const std::string& name) {
  if (const std::optional<Output> output = output_named(name); output && as_target(*output)) return *output;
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

}  // namespace

void add_check_options(CLI::App& app, CheckCommand& command) {
  driver::Options& options = command.options;
  app.add_option("SOURCE", command.sources, "A .splash, .slang or .spv file, or a folder of them")
      ->required()
      ->type_name("");
  add_values(app, {"--target", "LIST", "Any of spirv,wgsl,cuda; all by default"}, [&](const std::string& list) {
    for (const std::string& name : split_at_commas(list)) options.host.outputs.push_back(parse_target(name));
  });
  add_source_options(app, options);
  add_values(app, {"--kernel", "NAME", "Only the kernels with this id or kernel_name"},
             [&](const std::string& name) { options.kernels.push_back(name); });
  app.add_flag("--browser", options.host.browser, "Write WGSL for browsers rather than for wgpu");
  app.add_flag("--descriptor-bindings", options.host.descriptor_bindings,
               "Write SPIR-V that binds its buffers rather than taking their addresses");
  add_values(app, {"--matrix-units", "UNITS", "Write CUDA for mma (sm_80 and later) or for wgmma (sm_90a)"},
             [&](const std::string& name) { options.host.cuda_matrix_units = parse_matrix_units(name); });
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
