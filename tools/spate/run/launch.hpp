#pragma once

#include <optional>

#include "commands.hpp"
#include "run/arguments.hpp"

// What the commands that launch one kernel share.
namespace spate::cli {

std::optional<Backend> requested_backend(const LaunchCommand& command);
Device& requested_device(const LaunchCommand& command);
/// Throws a UsageError when the command names no back end that there is, or the interpreter.
void expect_timed_backend(const LaunchCommand& command);

/// From the source or the package. None when it has reported why.
std::optional<Kernel> requested_kernel(const LaunchCommand& command, Backend backend);

/// On the command's workgroups, or else the kernel's grid, or else one workgroup.
void record_launch(Recorder& recorder, const Kernel& kernel, const Arguments& arguments, const LaunchCommand& command);

/// A launch that has ended.
struct Launched {
  Device& device;
  Arguments arguments;

  HostArray download(const std::string& buffer) const;
};

Launched launch(Device& device, const Kernel& kernel, const RunCommand& command);

}  // namespace spate::cli
