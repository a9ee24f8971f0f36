#include "spate/tools/driver/back_end.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/parallel.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/tools/driver/catch_faults.hpp"
#include "spate/tools/driver/strip_paths.hpp"

namespace spate::driver {
namespace {

/// One kernel's code for a target; or, with no target, its description and its IR.
struct Job {
  size_t kernel = 0;
  std::optional<Target> target;

  Program program;
  std::string dump;
  std::optional<Diagnostic> fault;
};

std::vector<Job> plan_jobs(const std::vector<ir::ValidModule>& modules, const Options& options) {
  std::vector<Target> targets = options.targets;
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());

  std::vector<Job> jobs;
  for (size_t kernel = 0; kernel < modules.size(); ++kernel) {
    jobs.push_back({.kernel = kernel});
    if (modules[kernel]->attributes.tuning_rank > 0 && !options.every_tuning) continue;
    for (const Target target : targets) {
      if (modules[kernel]->attributes.target.value_or(target) == target) {
        jobs.push_back({.kernel = kernel, .target = target});
      }
    }
  }
  return jobs;
}

void add_dump(Job& job, std::string_view stage, const ir::Module& module) {
  job.dump += fmt::format("// {}: {}\n{}\n", module.attributes.id(), stage, ir::print(module));
}

void emit_program(Job& job, const ir::ValidModule& module, const Options& options) {
  targets::EmitOptions how{.descriptor_bindings = options.descriptor_bindings, .browser = options.browser};
  if (job.target == Target::Cuda && options.cuda_matrix_units != MatrixUnits::None) {
    how.matrices = targets::cuda::matrix_support(options.cuda_matrix_units);
    how.workgroup_bytes = targets::cuda::least_workgroup_bytes(options.cuda_matrix_units);
  }
  if (options.dump_ir) {
    how.after_pass = [&job](std::string_view pass, const ir::Module& after) {
      add_dump(job, fmt::format("{}, after {}", name_of(*job.target), pass), after);
    };
  }
  job.program = targets::emit(module, *job.target, how);
}

}  // namespace

std::vector<Emitted> emit_all(const std::vector<ir::ValidModule>& modules, const Options& options,
                              Diagnostics& diagnostics) {
  std::vector<Emitted> emitted(modules.size());
  std::vector<Job> jobs = plan_jobs(modules, options);
  PathStripper stripper;
  run_in_parallel(jobs.size(), [&](size_t index) {
    Job& job = jobs[index];
    const ir::ValidModule& module = modules[job.kernel];
    job.fault = catch_faults(module->span, [&] {
      if (job.target) return emit_program(job, module, options);
      if (options.dump_ir) add_dump(job, "from the front end", *module);
      emitted[job.kernel] = {
          .module = &*module,
          .kernel = {.info = targets::describe(module),
                     .ir = options.strip_paths ? ir::serialize(stripper.strip(module)) : ir::serialize(module)}};
    });
  });

  for (Job& job : jobs) {
    if (!job.dump.empty()) options.dump_ir(job.dump);
    if (job.fault) {
      const ir::ValidModule& module = modules[job.kernel];
      job.fault->notes.push_back(
          {.span = job.fault->span == module->span ? Span{} : module->span,
           .message = fmt::format("while compiling {}{}{}", module->attributes.id(), job.target ? " to " : "",
                                  job.target ? name_of(*job.target) : "")});
      diagnostics.report(std::move(*job.fault));
      emitted[job.kernel].module = nullptr;
    } else if (job.target) {
      emitted[job.kernel].kernel.programs.push_back(std::move(job.program));
    }
  }
  std::erase_if(emitted, [](const Emitted& kernel) { return kernel.module == nullptr; });
  return emitted;
}

}  // namespace spate::driver
