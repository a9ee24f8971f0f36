#include "spate/runtime/core/detail/fit.hpp"

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/core/device_info.hpp"
#include "spate/runtime/core/matrix_units.hpp"

namespace spate {
namespace {

void check_limit(uint64_t needed, uint64_t most, std::string_view what, const DeviceInfo& device) {
  if (needed > most) fail("it needs {} {}, and {} has {}", needed, what, device.name, most);
}

void check_workgroup(const KernelInfo& kernel, const DeviceInfo& device) {
  const auto& size = kernel.workgroup_size;
  check_limit(uint64_t{size[0]} * size[1] * size[2], device.workgroup_invocations, "invocations in a workgroup",
              device);
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] <= device.workgroup_size[axis]) continue;
    fail("it needs a workgroup of {}, and {} has at most {}", fmt::join(size, " x "), device.name,
         fmt::join(device.workgroup_size, " x "));
  }
}

void check_requirements(const Requirements& needs, const DeviceInfo& device) {
  for (uint32_t i = 0; i < kFeatureCount; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (needs.features.has(feature) && !device.features.has(feature)) {
      fail("it needs the feature {}, which {} lacks", name_of(feature), device.name);
    }
  }
  check_limit(needs.workgroup_bytes, device.workgroup_bytes, "bytes of workgroup memory", device);
  check_limit(needs.buffers, device.buffers, "buffers in a dispatch", device);
}

/// The size to emulate `needed` on; 0 when the device can be made to use `needed` itself.
uint32_t other_subgroup_size(uint32_t needed, const DeviceInfo& device) {
  if (needed == 0) return 0;
  if (needed < device.smallest_subgroup) return device.smallest_subgroup;
  if (needed > device.largest_subgroup) return device.largest_subgroup;
  if (device.backend != Backend::WebGpu || device.smallest_subgroup == device.largest_subgroup) return 0;
  // WebGPU can't ask for a size, so of a range it may get any.
  return needed == device.smallest_subgroup ? device.largest_subgroup : device.smallest_subgroup;
}

}  // namespace

const Program& detail::fitting_program(const Kernel& kernel, const DeviceInfo& device, targets::EmitOptions how) {
  KernelState& state = KernelState::of(kernel);
  check_workgroup(kernel.info(), device);
  const std::optional<Target> target = target_of(device.backend);
  if (!target) {
    check_requirements(state.interpreted().requirements, device);
    return state.interpreted();
  }
  if (const std::optional<Target> only = kernel.info().attributes.target; only && only != target) {
    fail("it is written for {}, and {} runs {}", name_of(*only), name_of(device.backend), name_of(*target));
  }

  const Program* packaged = kernel.compiled().program(*target);
  const Program& usual = packaged != nullptr            ? *packaged
                         : kernel.compiled().ir.empty() ? state.program(*target, {})
                                                        : state.interpreted();
  how.device_subgroup_size = other_subgroup_size(usual.requirements.subgroup_size, device);
  const bool by_address = packaged == nullptr || packaged->requirements.features.has(Feature::DeviceAddresses);
  if (target == Target::Spirv && by_address && !device.features.has(Feature::DeviceAddresses)) {
    how.descriptor_bindings = true;
  }
  if (kernel.info().uses_matrices && !kernel.compiled().ir.empty()) {
    how.matrices = device.matrices;
    how.workgroup_bytes = device.workgroup_bytes;
  }
  const Program& program = state.program(*target, how);
  check_requirements(program.requirements, device);
  return program;
}

MatrixUnits matrix_units_of(const Kernel& kernel, const DeviceInfo& device) {
  return detail::fitting_program(kernel, device, {}).requirements.matrix_units;
}

std::optional<std::string> misfit(const Kernel& kernel, const DeviceInfo& device) {
  try {
    detail::fitting_program(kernel, device, {});
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace spate
