#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spate/compiler/package/program.hpp"

namespace spate {

/// In order of preference. Cpu is the interpreter that checks kernels, and is used only when it is asked for.
enum class Backend : uint8_t { Cuda, Vulkan, WebGpu, Cpu };
inline constexpr std::array kBackends{Backend::Cuda, Backend::Vulkan, Backend::WebGpu, Backend::Cpu};

/// "cuda", "vulkan", "webgpu", "cpu".
std::string_view name_of(Backend backend);
std::optional<Backend> backend_named(std::string_view name);
/// The code that a back end runs; none when it interprets the IR.
std::optional<Target> target_of(Backend backend);

struct DeviceInfo {
  Backend backend = Backend::Vulkan;
  std::string name;
  std::string driver;
  DeviceKind kind = DeviceKind::Gpu;  ///< A software driver is a CPU.
  Features features;
  uint32_t smallest_subgroup = 0;
  uint32_t largest_subgroup = 0;
  uint32_t workgroup_bytes = 0;
  uint32_t workgroup_invocations = 0;
  std::array<uint32_t, 3> workgroup_size{};
  std::array<uint32_t, 3> groups{};
  uint32_t buffers = 0;          ///< In one dispatch.
  uint64_t view_bytes = 0;       ///< The largest view that a kernel can take.
  uint64_t memory_bytes = 0;     ///< 0 when the driver doesn't say.
  uint32_t multiprocessors = 0;  ///< Likewise.
  MatrixSupport matrices;
};

/// A device's memory as its driver tells of it, in bytes.
struct DriverMemory {
  uint64_t total = 0;
  uint64_t free = 0;
  std::optional<uint64_t> process;    ///< What this process holds, where the driver says.
  std::optional<uint64_t> allocated;  ///< What the back end has taken in all, in the driver's own units of size.
};

}  // namespace spate
