#pragma once

#include <optional>
#include <string>
#include <vector>

#include "case.hpp"
#include "compare.hpp"
#include "spate/runtime/core/device.hpp"
#include "spate/runtime/core/kernel.hpp"
#include "spate/tests/cuda_shim/shim.hpp"

namespace spate::test::differential {

/// A back end that is compared with the interpreter.
struct Runner {
  std::string name;
  Target target = Target::Cuda;
  Device* device = nullptr;  ///< None for the CUDA shim.
  uint32_t subgroup_size = 32;
};

/// Those of a comma-separated list, which must all be present; without one, all that are. Throws an Error.
std::vector<Runner> open_runners(const std::optional<std::string>& names);

/// Throws an Error that holds the diagnostics. CUDA is emitted for the case's views, which the shim can't do itself.
CompiledKernel compile_case(const Case& tested, const std::vector<Runner>& runners);

Memory run_on(Device& device, const Case& tested, const Kernel& kernel);
Memory run_on(const CudaShim& shim, size_t program, const Case& tested, const Kernel& kernel);

}  // namespace spate::test::differential
