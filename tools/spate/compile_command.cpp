#include <algorithm>
#include <filesystem>

#include "commands.hpp"
#include "console.hpp"
#include "depfile.hpp"
#include "spate/compiler/codegen/bindings.hpp"
#include "spate/compiler/codegen/file_names.hpp"
#include "spate/compiler/codegen/reflection.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

/// --target names both the package's code and the kernel files. The package has no code in SPIRV-Cross's languages.
driver::Options options_for(const CheckCommand& command, bool wants_package, bool wants_files) {
  driver::Options options = command.options;
  std::vector<Output>& outputs = options.host.outputs;
  if (outputs.empty()) outputs = {Output::Spirv, Output::Wgsl, Output::Cuda};
  options.targets.clear();
  for (const Output output : outputs) {
    if (const auto target = as_target(output); target && wants_package) options.targets.push_back(*target);
  }
  if (!wants_files) outputs.clear();
  return options;
}

driver::Compilation compile_and_report(const CheckCommand& command, const driver::Options& options) {
  driver::Compilation compilation = driver::compile(command.sources, options);
  print_message(compilation.diagnostics.render());
  return compilation;
}

void write_outputs(const CompileCommand& command, const driver::Compilation& compilation,
                   const std::vector<KernelFiles>& kernels) {
  const Package& package = compilation.package;
  const std::vector<std::string>& inputs = compilation.dependencies;
  StagedFiles files(inputs);
  std::vector<std::string> rewritten;
  const auto add = [&](const std::filesystem::path& path, std::string_view content) {
    if (path.empty()) return;
    files.add(path, content);
    rewritten.push_back(path.string());
  };

  const std::filesystem::path folder = command.folder == "." ? "" : command.folder;
  for (const KernelFiles& kernel : kernels) {
    for (const KernelFile& file : kernel.files) {
      add(folder / codegen::program_file_name(kernel.info.attributes, file.output), file.program.code);
    }
    add(folder / codegen::reflection_file_name(kernel.info.attributes), codegen::reflection_json(kernel));
  }
  if (!command.package.empty() || !command.embedding.empty()) {
    const std::string bytes = encode_package(package);
    add(command.package, bytes);
    if (!command.embedding.empty()) add(command.embedding, codegen::embedding_source(bytes, command.name_space));
  }
  if (!command.header.empty()) {
    const codegen::HeaderOptions options{.name_space = command.name_space,
                                         .declare_package = !command.embedding.empty()};
    files.add_if_changed(command.header, codegen::launcher_header(package, options));
    // An untouched header stays older than its inputs, so Make would never be done with a rule for it.
    if (rewritten.empty()) rewritten.push_back(command.header);
  }
  if (!command.depfile.empty()) {
    if (rewritten.empty()) rewritten.push_back(command.depfile);
    files.add(command.depfile, depfile_text(rewritten, inputs));
  }
  files.commit();
}

}  // namespace

Exit execute(const CheckCommand& command) {
  const driver::Options options = options_for(command, /*wants_package=*/false, /*wants_files=*/true);
  return compile_and_report(command, options).diagnostics.has_errors() ? Exit::Fault : Exit::Done;
}

Exit execute(const CompileCommand& command) {
  const bool wants_package = !command.package.empty() || !command.embedding.empty() || !command.kernel_files;
  driver::Options options = options_for(command, wants_package, command.kernel_files);
  std::vector<KernelFiles> kernels;
  options.host.take_files = [&](KernelFiles&& kernel) { kernels.push_back(std::move(kernel)); };
  const driver::Compilation compilation = compile_and_report(command, options);
  if (compilation.diagnostics.has_errors()) return Exit::Fault;
  const auto has_no_file = [](const KernelFiles& kernel) { return kernel.files.empty(); };
  if (command.kernel_files && std::ranges::all_of(kernels, has_no_file)) {
    print_message("note: there is no code to write, as each kernel `requires` another target\n");
  }
  write_outputs(command, compilation, kernels);
  return Exit::Done;
}

}  // namespace spate::cli
