#include "spate/tools/driver/compile.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/compiler/frontends/cuda/compile.hpp"
#include "spate/compiler/frontends/slang/compile.hpp"
#include "spate/compiler/frontends/spirv/read.hpp"
#include "spate/compiler/passes/divergent_barriers.hpp"
#include "spate/dsl/lower/compile.hpp"
#include "spate/tools/driver/back_end.hpp"
#include "spate/tools/driver/catch_faults.hpp"
#include "spate/tools/driver/consistency.hpp"
#include "spate/tools/driver/find_sources.hpp"

namespace spate::driver {
namespace {

/// Takes sources one at a time through their front ends, then all their kernels through the back end.
class Driver {
 public:
  explicit Driver(const Options& options) : options_(options) { result_.sources = sources_; }

  void add_paths(const std::vector<std::string>& paths) {
    FoundSources found = find_sources(paths, result_.diagnostics);
    result_.dependencies = std::move(found.folders);
    for (const std::string& path : found.files) add_source(path, std::nullopt);
  }

  /// With no text, it reads the file.
  void add_source(const std::string& path, std::optional<std::string> text) {
    std::optional<Diagnostic> fault = catch_faults({}, [&] {
      const Language language = language_of(path);
      if (language == Language::Spirv) {
        if (!text) result_.dependencies.push_back(path);
        return add_picked(spirv_frontend::compile(text ? *text : read_file(path), path, sources_,
                                                  {.attributes = options_.attributes, .defines = options_.defines},
                                                  result_.diagnostics));
      }
      const SourceFile& file = text ? sources_->add(path, std::move(*text)) : sources_->load(path);
      if (language == Language::Cuda) return add_cuda(file);
      return language == Language::Splash ? add_splash(file) : add_slang(file);
    });
    if (fault) result_.diagnostics.report(std::move(*fault));
  }

  Compilation finish(const std::vector<std::string>& paths) {
    Diagnostics& diagnostics = result_.diagnostics;
    // After an error, the kernel that is missing may be the faulty one.
    if (!diagnostics.has_errors()) report_missing(paths);
    for (const ir::ValidModule& module : modules_) passes::warn_of_divergent_barriers(*module, diagnostics);
    std::erase_if(modules_,
                  [&](const ir::ValidModule& module) { return !passes::check_uniform_tiles(*module, diagnostics); });
    std::vector<Emitted> kernels = emit_all(modules_, options_, diagnostics);
    drop_conflicts(kernels, diagnostics);
    for (Emitted& emitted : kernels) result_.package.kernels.push_back(std::move(emitted.kernel));
    for (std::string& path : sources_->loaded_paths()) result_.dependencies.push_back(std::move(path));
    return std::move(result_);
  }

 private:
  bool pick(const Attributes& kernel) {
    declared_.push_back(kernel);
    const auto names_it = [&](const std::string& name) {
      return options_.one_tuning ? is_the_one_named(kernel, name) : is_named(kernel, name);
    };
    if (!options_.kernels.empty() && std::ranges::none_of(options_.kernels, names_it)) return false;
    result_.picked_ids.push_back(kernel.id());
    return true;
  }

  void add_picked(std::vector<ir::ValidModule> modules) {
    for (ir::ValidModule& module : modules) {
      if (pick(module->attributes)) modules_.push_back(std::move(module));
    }
  }

  void add_splash(const SourceFile& file) {
    const dsl::Options options{.include_folders = options_.include_folders,
                               .defines = options_.defines,
                               .attributes = options_.attributes,
                               .wanted = [this](const Attributes& kernel) { return pick(kernel); }};
    for (ir::ValidModule& module : dsl::compile(file, sources_, options, result_.diagnostics)) {
      modules_.push_back(std::move(module));
    }
  }

  void add_slang(const SourceFile& file) {
    const slang_frontend::Options options{
        .include_folders = options_.include_folders, .defines = options_.defines, .attributes = options_.attributes};
    add_picked(slang_frontend::compile(file, sources_, options, result_.diagnostics));
  }

  void add_cuda(const SourceFile& file) {
    const cuda_frontend::Options options{.include_folders = options_.include_folders,
                                         .defines = options_.defines,
                                         .attributes = options_.attributes,
                                         .workgroup_size = options_.workgroup_size,
                                         .wanted = [this](const Attributes& kernel) { return pick(kernel); }};
    for (ir::ValidModule& module : cuda_frontend::compile(file, sources_, options, result_.diagnostics)) {
      modules_.push_back(std::move(module));
    }
  }

  void report_missing(const std::vector<std::string>& paths) {
    if (declared_.empty()) {
      result_.diagnostics.error({}, fmt::format("there is no kernel in {}", fmt::join(paths, ", ")));
      return;
    }
    for (const std::string& name : options_.kernels) {
      if (std::ranges::none_of(declared_, [&](const Attributes& kernel) { return is_named(kernel, name); })) {
        result_.diagnostics.error({}, describe_missing_kernel(name, declared_));
      }
    }
  }

  const Options& options_;
  std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
  std::vector<Attributes> declared_;
  std::vector<ir::ValidModule> modules_;
  Compilation result_;
};

}  // namespace

Package Compilation::take_or_fail() {
  if (diagnostics.has_errors()) fail("{}", diagnostics.render());
  return std::move(package);
}

Compilation compile(const std::vector<std::string>& paths, const Options& options) {
  Driver driver(options);
  driver.add_paths(paths);
  return driver.finish(paths);
}

Compilation compile_text(const std::string& path, std::string text, const Options& options) {
  Driver driver(options);
  driver.add_source(path, std::move(text));
  return driver.finish({path});
}

bool is_named(const Attributes& kernel, std::string_view name) {
  const std::string id = kernel.id();
  return name == kernel.kernel_name || name == id || (!kernel.tuned.empty() && name == id.substr(0, id.rfind('/')));
}

bool is_the_one_named(const Attributes& kernel, std::string_view name) {
  return kernel.tuning_rank == 0 ? is_named(kernel, name) : name == kernel.id();
}

std::string describe_missing_kernel(std::string_view name, const std::vector<Attributes>& kernels) {
  constexpr size_t kMostListed = 10;
  std::set<std::string> distinct;
  for (const Attributes& kernel : kernels) distinct.insert(name.contains('/') ? kernel.id() : kernel.kernel_name);
  const std::vector<std::string> names(distinct.begin(), distinct.end());

  const std::string missing = fmt::format("there is no kernel `{}`", name);
  if (const auto meant = closest_word(name, names)) return fmt::format("{}; did you mean `{}`?", missing, *meant);
  if (names.empty() || names.size() > kMostListed) return missing + "; `spate list` shows those that there are";
  return fmt::format("{}; the kernels are {}", missing, fmt::join(names, ", "));
}

}  // namespace spate::driver
