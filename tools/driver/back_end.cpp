#include "spate/tools/driver/back_end.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/parallel.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/tools/driver/catch_faults.hpp"
#include "spate/tools/driver/host_files.hpp"
#include "spate/tools/driver/strip_paths.hpp"

namespace spate::driver {
namespace {

/// One kernel's code in one language; or, with none, its description and its IR.
struct Job {
  size_t kernel = 0;
  std::optional<Output> output;
  bool for_package = false;
  bool for_host = false;

  Program program;
  KernelFile file;
  std::string dump;
  std::optional<Diagnostic> fault;
};

std::vector<Job> plan_jobs(const std::vector<ir::ValidModule>& modules, const Options& options) {
  std::vector<Job> jobs;
  for (size_t kernel = 0; kernel < modules.size(); ++kernel) {
    const Attributes& attributes = modules[kernel]->attributes;
    jobs.push_back({.kernel = kernel});
    for (const Output output : kOutputs) {
      const std::optional<Target> target = as_target(output);
      if (!can_write(output) || (attributes.target && attributes.target != target)) continue;
      const Job job{.kernel = kernel,
                    .output = output,
                    .for_package = attributes.tuning_rank == 0 && std::ranges::contains(options.targets, target),
                    .for_host = std::ranges::contains(options.host.outputs, output)};
      if (job.for_package || job.for_host) jobs.push_back(job);
    }
  }
  return jobs;
}

void add_dump(Job& job, std::string_view stage, const ir::Module& module) {
  job.dump += fmt::format("// {}: {}\n{}\n", module.attributes.id(), stage, ir::print(module));
}

void emit_code(Job& job, const ir::ValidModule& module, const Options& options) {
  targets::EmitOptions usual;
  if (options.dump_ir) {
    usual.after_pass = [&job](std::string_view pass, const ir::Module& after) {
      add_dump(job, fmt::format("{}, after {}", name_of(*job.output), pass), after);
    };
  }
  if (job.for_host) {
    targets::EmitOptions how = emit_options_for(*module, *job.output, options.host);
    how.after_pass = usual.after_pass;
    job.file = emit_file(module, *job.output, how);
    if (how == usual && job.for_package) {
      job.program = job.file.program;
      return;
    }
  }
  if (job.for_package) job.program = targets::emit(module, *as_target(*job.output), usual);
}

void report(Job& job, const ir::Module& module, Diagnostics& diagnostics) {
  job.fault->notes.push_back(
      {.span = job.fault->span == module.span ? Span{} : module.span,
       .message = fmt::format("while compiling {}{}{}", module.attributes.id(), job.output ? " to " : "",
                              job.output ? name_of(*job.output) : "")});
  diagnostics.report(std::move(*job.fault));
}

}  // namespace

std::vector<Emitted> emit_all(const std::vector<ir::ValidModule>& modules, const Options& options,
                              Diagnostics& diagnostics) {
  check_host_options(modules, options.host, diagnostics);
  std::vector<Emitted> emitted(modules.size());
  std::vector<Job> jobs = plan_jobs(modules, options);
  PathStripper stripper;
  run_in_parallel(jobs.size(), [&](size_t index) {
    Job& job = jobs[index];
    const ir::ValidModule& module = modules[job.kernel];
    job.fault = catch_faults(module->span, [&] {
      if (job.output) return emit_code(job, module, options);
      if (options.dump_ir) add_dump(job, "from the front end", *module);
      emitted[job.kernel] = {
          .module = &*module,
          .kernel = {.info = targets::describe(module),
                     .ir = options.strip_paths ? ir::serialize(stripper.strip(module)) : ir::serialize(module)}};
    });
  });

  std::vector<std::vector<KernelFile>> files(modules.size());
  for (Job& job : jobs) {
    if (!job.dump.empty()) options.dump_ir(job.dump);
    if (job.fault) {
      report(job, *modules[job.kernel], diagnostics);
      emitted[job.kernel].module = nullptr;
      continue;
    }
    if (job.for_package) emitted[job.kernel].kernel.programs.push_back(std::move(job.program));
    if (job.for_host) files[job.kernel].push_back(std::move(job.file));
  }
  for (size_t kernel = 0; kernel < modules.size(); ++kernel) {
    if (emitted[kernel].module == nullptr || files[kernel].empty() || !options.host.take_files) continue;
    options.host.take_files({.info = emitted[kernel].kernel.info,
                             .aliases = aliases_of(*modules[kernel], options.host),
                             .files = std::move(files[kernel])});
  }
  std::erase_if(emitted, [](const Emitted& kernel) { return kernel.module == nullptr; });
  return emitted;
}

}  // namespace spate::driver
