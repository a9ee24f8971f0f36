#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/package/outputs.hpp"
#include "spate/compiler/package/package.hpp"

namespace spate {
struct KernelFiles;
}

namespace spate::driver {

/// Asks for code that other hosts run, of every tuning. It doesn't change the package. See docs/engines.md.
struct HostOptions {
  std::vector<Output> outputs;
  std::optional<uint32_t> spirv_minor_version;
  /// With none: all, or for SPIR-V of a fixed version those that need no extension.
  std::optional<AllowedFeatures> features;
  bool descriptor_bindings = false;
  uint32_t push_constant_bytes = 128;
  bool browser = false;
  bool plain_interface = false;
  std::vector<std::vector<std::string>> aliases;  ///< Sets of buffers that may overlap, by name.
  MatrixUnits cuda_matrix_units = MatrixUnits::None;

  /// Optional. Gets the files of each sound kernel that has any, in order, on the calling thread.
  std::function<void(KernelFiles&&)> take_files;
};

struct Options {
  std::vector<std::string> include_folders;
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::pair<std::string, std::string>> attributes;  ///< These override the sources'.
  /// For CUDA kernels, over the block size of the source's own launches.
  std::optional<Groups> workgroup_size;
  /// Ids or kernel_names, each of which must match some kernel. Empty picks all.
  std::vector<std::string> kernels;
  /// Then a name that has no tuning in it picks only the default one.
  bool one_tuning = false;
  /// The package's code, which only a kernel's default tuning gets. With none, a kernel has its description and its IR.
  std::vector<Target> targets{Target::Spirv, Target::Wgsl, Target::Cuda};
  HostOptions host;

  /// Leaves folders out of the file names in the IR, so that the bytes don't depend on where the sources lie.
  bool strip_paths = true;
  /// Optional. Gets the IR as the front end made it and after each pass, in order, on the calling thread.
  std::function<void(std::string_view text)> dump_ir;
};

struct Compilation {
  Package package;  ///< The sound kernels, in the sources' order.
  Diagnostics diagnostics;
  /// The ids that `Options::kernels` picked, faulty kernels' too where they are known.
  std::vector<std::string> picked_ids;
  std::vector<std::string> dependencies;   ///< Every file that was read, and every folder that was listed.
  std::shared_ptr<const Sources> sources;  ///< Keeps the diagnostics' files alive.

  /// The package; or throws an Error that holds the rendered diagnostics.
  Package take_or_fail();
};

/// Compiles source files of any language, and folders of them. A fault in the input is a diagnostic, never an
/// exception, and doesn't stop the other kernels.
Compilation compile(const std::vector<std::string>& paths, const Options& options = {});

/// The same for one source in memory. `path` gives its language, and the folder of its imports.
Compilation compile_text(const std::string& path, std::string text, const Options& options = {});

/// Whether `name` is the kernel's id, with or without its tuning, or its kernel_name.
bool is_named(const Attributes& kernel, std::string_view name);
/// The same, but of a kernel's tunings only the one in the name, or else the default.
bool is_the_one_named(const Attributes& kernel, std::string_view name);

/// Says that none of the kernels has that name, and which one may be meant.
std::string describe_missing_kernel(std::string_view name, const std::vector<Attributes>& kernels);

}  // namespace spate::driver
