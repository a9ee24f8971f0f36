#include <filesystem>

#include "commands.hpp"
#include "console.hpp"
#include "depfile.hpp"
#include "spate/compiler/codegen/bindings.hpp"
#include "spate/compiler/codegen/file_names.hpp"
#include "spate/compiler/codegen/reflection.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

driver::Compilation compile_and_report(const CheckCommand& command, bool every_tuning) {
  driver::Options options = command.options;
  options.every_tuning = every_tuning;
  driver::Compilation compilation = driver::compile(command.sources, options);
  print_message(compilation.diagnostics.render());
  return compilation;
}

/// A package is for Spate's own runtime, so it holds the default code even when the files are for another host.
void restore_default_programs(Package& package, const driver::Options& options) {
  for (CompiledKernel& kernel : package.kernels) {
    if (kernel.info.attributes.tuning_rank > 0) kernel.programs.clear();
    for (Program& program : kernel.programs) {
      if ((program.target == Target::Wgsl && options.browser) ||
          (program.target == Target::Spirv && options.descriptor_bindings) ||
          (program.target == Target::Cuda && options.cuda_matrix_units != MatrixUnits::None)) {
        program = targets::emit(ir::deserialize(kernel.ir), program.target);
      }
    }
  }
}

void write_outputs(const CompileCommand& command, Package package, const std::vector<std::string>& inputs) {
  StagedFiles files(inputs);
  std::vector<std::string> rewritten;
  const auto add = [&](const std::filesystem::path& path, std::string_view content) {
    if (path.empty()) return;
    files.add(path, content);
    rewritten.push_back(path.string());
  };

  const std::filesystem::path folder = command.folder == "." ? "" : command.folder;
  for (const CompiledKernel& kernel : package.kernels) {
    if (!command.kernel_files || kernel.programs.empty()) continue;
    for (const Program& program : kernel.programs) {
      add(folder / codegen::program_file_name(kernel.info.attributes, program.target), program.code);
    }
    add(folder / codegen::reflection_file_name(kernel.info.attributes), codegen::reflection_json(kernel));
  }
  if (!command.package.empty() || !command.embedding.empty()) {
    restore_default_programs(package, command.options);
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
  return compile_and_report(command, /*every_tuning=*/true).diagnostics.has_errors() ? Exit::Fault : Exit::Done;
}

Exit execute(const CompileCommand& command) {
  driver::Compilation compilation = compile_and_report(command, command.kernel_files);
  if (compilation.diagnostics.has_errors()) return Exit::Fault;
  write_outputs(command, std::move(compilation.package), compilation.dependencies);
  return Exit::Done;
}

}  // namespace spate::cli
