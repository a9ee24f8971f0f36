#pragma once

#include <vector>

#include "spate/compiler/package/kernel_files.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/tools/driver/compile.hpp"

// From what another host asks for, to one kernel's file.
namespace spate::driver {

/// Reports each name among the aliases that no kernel has as a buffer, and each output that can't be written.
void check_host_options(const std::vector<ir::ValidModule>& modules, const HostOptions& host, Diagnostics& diagnostics);
bool can_write(Output output);

/// The sets that have two or more of the kernel's buffers. Sets that have one in common become one.
std::vector<std::vector<uint32_t>> aliases_of(const ir::Module& module, const HostOptions& host);

targets::EmitOptions emit_options_for(const ir::Module& module, Output output, const HostOptions& host);

/// Throws a SourceError that names the construct which the output can't do.
KernelFile emit_file(const ir::ValidModule& module, Output output, const targets::EmitOptions& options);

}  // namespace spate::driver
