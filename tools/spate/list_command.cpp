#include <fmt/ranges.h>

#include "commands.hpp"
#include "console.hpp"
#include "packages.hpp"
#include "spate/compiler/codegen/reflection.hpp"

namespace spate::cli {
namespace {

bool matches(const ListCommand& command, const Attributes& kernel) {
  return (command.domain.empty() || command.domain == kernel.domain) &&
         (command.dtype.empty() || command.dtype == kernel.dtype) &&
         command.status.value_or(kernel.status) == kernel.status;
}

std::string describe(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::Uniform) return fmt::format("{}: {}", parameter.name, parameter.type);
  return fmt::format("{}: buffer{}({})", parameter.name, parameter.writable ? "_rw" : "", parameter.type);
}

std::string listing_table(const std::vector<KernelInfo>& kernels) {
  std::vector<std::vector<std::string>> rows;
  for (const KernelInfo& kernel : kernels) {
    std::string parameters;
    for (const Parameter& parameter : kernel.parameters) {
      parameters += (parameters.empty() ? "" : ", ") + describe(parameter);
    }
    rows.push_back({kernel.id(), std::string(name_of(kernel.attributes.status)),
                    fmt::format("{}", fmt::join(kernel.workgroup_size, "x")), parameters});
  }
  return format_table(rows);
}

}  // namespace

Exit execute(const ListCommand& command) {
  std::vector<KernelInfo> kernels;
  const auto add_matches = [&](Package package) {
    for (CompiledKernel& kernel : package.kernels) {
      if (matches(command, kernel.info.attributes)) kernels.push_back(std::move(kernel.info));
    }
  };
  std::vector<std::string> sources;
  for (const std::string& input : command.inputs) {
    if (is_package(input)) {
      add_matches(read_package(input));
    } else {
      sources.push_back(input);
    }
  }
  Exit exit = Exit::Done;
  if (!sources.empty()) {
    driver::Options options = command.options;
    options.targets.clear();
    driver::Compilation compilation = driver::compile(sources, options);
    print_message(compilation.diagnostics.render());
    if (compilation.diagnostics.has_errors()) exit = Exit::Fault;
    add_matches(std::move(compilation.package));
  }
  print_result(command.json ? codegen::listing_json(kernels) : listing_table(kernels));
  return exit;
}

}  // namespace spate::cli
